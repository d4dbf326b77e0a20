import type { Output } from '../output';
import type { CopyOptions } from '../server/store-copy';
import { PROGRAM } from '../terminal';
import type { Command } from './command';

export function addStore(program: Command): void {
  const usualPrefix = '(default: THROUGHLINE_STREAM_PREFIX)';
  program
    .subcommand('store', 'work on the log itself')
    .command('copy')
    .description(
      'copy a whole log to another store, with its servers stopped; run it again to resume',
    )
    .option(
      '--from <store>',
      'the source, in the same forms as --to (default: the configured store)',
    )
    .requiredOption(
      '--to <store>',
      'the target: embedded, embedded:<data folder>, or a postgres://, esdb:// or kurrentdb:// URL',
    )
    .option('--from-prefix <prefix>', `the source's stream prefix ${usualPrefix}`)
    .option('--to-prefix <prefix>', `the target's stream prefix ${usualPrefix}`)
    .prints(copy);
}

async function copy(options: CopyOptions): Promise<Output> {
  const { locally } = await import('../server/locally.js');
  const { copyStore } = await import('../server/store-copy.js');
  const report = await locally((context) => copyStore(context, options));
  const resumed = report.resumedAt > 0 ? ` (${report.resumedAt} were there already)` : '';
  const text =
    `The target holds all ${report.events} events${resumed}, and its hash chains agree with the source's.\n` +
    `To serve from it, keep the deployment key, and start once with: ${PROGRAM} serve --rebuild-read-models`;
  return { json: report, text };
}
