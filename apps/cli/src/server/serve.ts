import { existsSync } from 'node:fs';
import { CHANNELS } from '#libs/adapters/channels';
import { assertRestoredSettingsAreSet } from '#libs/features/backup';
import { Log } from '#libs/platform/logging';
import { Environment, OWNER_TOKEN_FILE, Settings } from '#libs/settings';
import { interruption } from '../signals';
import { PROGRAM, say } from '../terminal';
import type { NodeOptions } from './server';
import { Teardown } from './teardown';

export async function serve(options: NodeOptions): Promise<void> {
  const environment = new Environment();
  await assertRestoredSettingsAreSet(environment);
  const settings = new Settings(environment, CHANNELS);
  const log = new Log(settings.logLevel);
  const teardown = new Teardown(log.failure('a step of the shutdown failed'));
  const { interrupted } = interruption();
  try {
    // Nest loads only now, so that a bad setting is reported at once.
    const { startServer } = await import('./server.js');
    const { url, link, isInspection, abandoned } = await startServer(
      settings,
      // Output that is not a terminal may be collected, and whoever reads the link can sign in.
      { ...options, link: options.link ?? process.stdout.isTTY },
      log,
      teardown,
    );
    for (const name of settings.ignoredVariables) log.warn('ignoring an unknown setting', { name });
    log.info('started', { role: options.role, url });
    if (isInspection)
      say(`Throughline is running${url ? ` at ${url}` : ''}, on a read-only copy for inspection`);
    else if (url && options.role !== 'worker') say(welcome(settings, url, link));
    else
      say(`Throughline is running as a worker${url ? `, with health and metrics at ${url}` : ''}`);
    const reason = await Promise.race([interrupted, abandoned]);
    log.info('draining');
    if (reason instanceof Error) throw reason;
  } finally {
    await teardown.run();
  }
}

function welcome({ dataFolder, models }: Settings, url: string, link: string | undefined): string {
  const token = dataFolder.pathOf(OWNER_TOKEN_FILE);
  return `
Throughline is running at ${url}

  API reference  ${url}/docs
  Owner's token  ${existsSync(token) ? token : `not on this machine; "${PROGRAM} keys recover" makes one`}
  Model          ${models.configured ?? 'none; set THROUGHLINE_MODEL to add one'}

To lend this machine's files, or to chat, each in a terminal of its own:

  ${PROGRAM} device --name laptop --share shared-folder
  ${PROGRAM} chat

${link ? `Open the console. This link works once, and "${PROGRAM} open" makes another:\n\n  ${link}` : `"${PROGRAM} open" makes a link to the console.`}
`;
}
