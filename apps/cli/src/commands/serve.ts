import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { Log } from '#libs/logging';
import { Environment, OWNER_TOKEN_FILE, Settings } from '#libs/settings';
import { Teardown } from '../server/teardown';
import { interruption } from '../signals';
import { PROGRAM, say } from '../terminal';

export function addServe(program: Command): void {
  program
    .command('serve')
    .description('run the server, with an embedded PostgreSQL unless DATABASE_URL is set')
    .action(serve);
}

async function serve(): Promise<void> {
  const settings = new Settings(new Environment());
  const log = new Log(settings.logLevel);
  const teardown = new Teardown(log.failure('a step of the shutdown failed'));
  const { interrupted } = interruption();
  try {
    // Loaded here, so that the other commands start without Nest.
    const { startServer } = await import('../server/server.js');
    const url = await startServer(settings, log, teardown);
    for (const name of settings.ignoredVariables) log.warn('ignoring an unknown setting', { name });
    log.info('listening', { url });
    say(welcome(settings, url));
    await interrupted;
    log.info('draining');
  } finally {
    await teardown.run();
  }
}

function welcome({ dataFolder, model }: Settings, url: string): string {
  const token = dataFolder.pathOf(OWNER_TOKEN_FILE);
  return `
Throughline is running at ${url}

  API reference  ${url}/docs
  Owner's token  ${existsSync(token) ? token : `not on this machine; "${PROGRAM} keys recover" makes one`}
  Model          ${model?.name ?? 'none; set THROUGHLINE_MODEL to add one'}

Next, each in a terminal of its own:

  ${PROGRAM} device --name laptop --share shared-folder
  ${PROGRAM} chat
`;
}
