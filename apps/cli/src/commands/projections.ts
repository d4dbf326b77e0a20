import { InvalidArgumentError } from 'commander';
import { lazy, type Command } from './command';
import { count } from './options';

const LIMIT = 'print at most this many; the default is 100, or all with --json';

/** An empty value, as from an unset variable, must not come to mean every row. */
function condition(text: string): string[] {
  if (text.trim() === '') throw new InvalidArgumentError('It is empty.');
  return [text];
}

export function addProjections(program: Command): void {
  const actions = () => import('../projections/actions.js');
  const projections = program.subcommand(
    'projections',
    'try, show, rebuild and verify the read models',
  );

  projections
    .command('status', { isDefault: true })
    .description('list the version, position, lag and last error of each projection')
    .prints(lazy(actions, 'status'));

  projections
    .subcommand('try <file>', 'fold an export through a projection of your own, and print the rows')
    .requiredOption('--from <export>', 'the file that "audit export" wrote')
    .option('--watch', 'at each save, print the rows that changed')
    .option('--until <time>', 'leave out later events')
    .option('--row <id>', 'list the events that made this row')
    .option('--limit <n>', LIMIT, count)
    .option('--json', 'print JSON, for scripts')
    .action(lazy(() => import('../projections/try.js'), 'tryProjection'));

  projections
    .subcommand('show <name>', "print a projection's rows, in the order of their ids")
    .option(
      '--where <condition>',
      'keep the rows that match, such as outcome=failed or "calls>=2"',
      condition,
    )
    .option('--limit <n>', LIMIT, count)
    .option('--cursor <cursor>', 'go on after the page that printed this')
    .prints(lazy(() => import('../projections/show.js'), 'show'));

  projections
    .subcommand('rebuild [name]', 'rebuild beside the live table, and swap; run it again to resume')
    .option('--all', 'rebuild every projection, from one read of the log')
    .prints(lazy(actions, 'rebuild'));

  projections
    .subcommand('cancel [name]', 'cancel a rebuild, and keep the live table')
    .option('--all', 'cancel every rebuild')
    .prints(lazy(actions, 'cancel'));

  projections
    .command('verify [name]')
    .description('rebuild into temporary tables, and print the rows that differ from the live ones')
    .option('--all', 'verify every projection, which is the default')
    .option('--json', 'print JSON Lines, for scripts')
    .action(lazy(actions, 'verify'));
}
