// These commands open this machine's stores themselves, without a server.
import { OWNER_TOKEN_FILE } from '#libs/settings';
import type { Output } from '../output';
import { locally } from '../server/locally';
import { importLog } from '../server/log-import';
import { purgeNow } from '../server/purge';
import { PROGRAM, oneLine, remark, say } from '../terminal';

export function importFrom(file: string, options: { restore?: boolean }): Promise<Output> {
  return locally(async (context) => {
    const report = await importLog(context, file, options);
    if (!options.restore) {
      const token = context.settings.dataFolder.pathOf(OWNER_TOKEN_FILE);
      const text = `Imported ${report.events} events as a read-only copy. Its only token is in ${token}.\nNext: "${PROGRAM} projections rebuild --all", or "${PROGRAM} serve".`;
      return { json: report, text };
    }
    remark(
      `Warning: all that came after ${report.exportedAt} is lost, revocations included. A device or key that was revoked since then works again, and a session that was erased is back. Revoke and delete them again before others can reach the server.`,
    );
    if (report.unsealed > 0)
      remark(
        `Warning: no seal vouches for ${report.unsealed} events. A server will act on them, and seal them. They are in ${oneLine(report.unsealedStreams.join(', '))}.`,
      );
    const cancelled = `${report.cancelledRuns} active runs were cancelled, and their open calls are uncertain.`;
    const text = `Restored ${report.events} events. ${cancelled}\nTokens work as before. Without one, start the server and run "${PROGRAM} keys recover".`;
    return { json: report, text };
  });
}

export function purge(): Promise<void> {
  return locally(async (context) => {
    await purgeNow(context);
    say(`What was erased has left the files in ${context.settings.dataFolder.path}.`);
  });
}
