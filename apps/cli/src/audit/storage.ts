// These commands open this machine's stores themselves, without a server.
import { shellWord } from '#libs/features/backup';
import { OWNER_TOKEN_FILE } from '#libs/settings';
import { lines, type Output } from '../output';
import { locally } from '../server/locally';
import { importLog, type ImportOptions, type Imported } from '../server/log-import';
import { restoreLog, type RestoreOptions, type Restored } from '../server/log-restore';
import { purgeNow } from '../server/purge';
import { PROGRAM, counted, oneLine, say } from '../terminal';
import { describeArtifacts, describeProblems, summaryOf } from './reports';

export function importFrom(
  file: string,
  options: ImportOptions & { restore?: boolean },
): Promise<Output> {
  if (options.restore) return restore(file, options);
  return locally(async (context) => {
    const imported = await importLog(context, file, options);
    const token = context.settings.dataFolder.pathOf(OWNER_TOKEN_FILE);
    return {
      json: { ...summaryOf(imported), exportedAt: imported.exportedAt, cancelledRuns: 0 },
      text: `Imported ${describeLoaded(imported)} as a read-only copy. Its only token is in ${token}.\nNext: "${PROGRAM} serve", with THROUGHLINE_PORT=0 if another server runs here. The audit commands then read the copy.`,
      warning: describeSkipped(imported),
    };
  });
}

export function restore(file: string, options: RestoreOptions): Promise<Output> {
  return locally(async (context) => {
    const restored = await restoreLog(context, file, options);
    const { exportedAt, cancelledRuns, saved, script = null } = restored;
    const text = lines(
      `Restored ${describeLoaded(restored)}.`,
      cancelledRuns > 0 &&
        `Active runs that were cancelled: ${cancelledRuns}. Their open calls are uncertain.`,
      saved?.tokens[OWNER_TOKEN_FILE]
        ? 'Tokens work as before.'
        : `Tokens work as before. Without one, start the server and run "${PROGRAM} keys recover".`,
      script
        ? `Start the server with the settings that it had:\n\n  . ${shellWord(script)} && ${PROGRAM} serve\n`
        : `Next: "${PROGRAM} serve".`,
    );
    const json = { ...summaryOf(restored), exportedAt, cancelledRuns, script };
    return { json, text, warning: warningsOf(restored) };
  });
}

export function purge(): Promise<void> {
  return locally(async (context) => {
    await purgeNow(context);
    say(`What was erased has left the files in ${context.settings.dataFolder.path}.`);
  });
}

function describeLoaded({ report, artifacts }: Imported): string {
  const events = counted(report.events, 'event');
  return artifacts.areIncluded ? `${events} and ${describeArtifacts(artifacts)}` : events;
}

function describeSkipped(imported: Imported): string {
  const summary = summaryOf(imported);
  return summary.problemCount > 0
    ? `Warning: these were left out.\n${describeProblems(summary)}`
    : '';
}

function warningsOf(restored: Restored): string {
  const { report, artifacts, exportedAt, saved } = restored;
  return lines(
    `Warning: all that came after ${oneLine(exportedAt)} is lost, revocations included. A device or key that was revoked since then works again, and a session that was erased is back. Revoke and delete them again before others can reach the server.`,
    report.unsealed > 0 &&
      `Warning: no seal vouches for ${report.unsealed} events. A server will act on them, and seal them. They are in ${oneLine(report.unsealedStreams.join(', '))}.`,
    !artifacts.areIncluded &&
      artifacts.sound.length > 0 &&
      `Warning: the file lacks the bytes of ${describeArtifacts(artifacts)}. Copy them into the store for artifacts yourself.`,
    !saved &&
      'Warning: the file holds no settings. Give the server its variables and its configuration file yourself.',
    !!saved?.unsaved.length &&
      `Warning: the server also used ${oneLine(saved.unsaved.join(', '))}, which the backup does not hold. Put that back before you start the server, or remove it from the settings.`,
    describeSkipped(restored),
  );
}
