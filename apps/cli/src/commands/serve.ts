import type { NodeOptions } from '../server/server';
import { exitWithin } from '../signals';
import type { Command } from './command';

export function addServe(program: Command): void {
  program
    .subcommand('serve', 'run the server, with an embedded PostgreSQL unless DATABASE_URL is set')
    .choice('--role <role>', 'what this node does', ['gateway', 'worker', 'all'], 'all')
    .option('--rebuild-read-models', 'build the read models anew, as after moving to another log')
    .option('--link', 'print a link that signs a browser in, even if the output is not a terminal')
    .option('--no-link', 'print no such link, even on a terminal')
    .action(async (options: NodeOptions) => {
      const { serve } = await import('../server/serve.js');
      // A connection to a store that has frozen would keep the process alive.
      await serve(options).finally(() => exitWithin(1000));
    });
}
