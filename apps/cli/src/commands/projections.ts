import { lazy, type Command } from './command';

export function addProjections(program: Command): void {
  const actions = () => import('../projections/actions.js');
  const projections = program.subcommand(
    'projections',
    'watch, rebuild and verify the read models',
  );

  projections
    .command('status', { isDefault: true })
    .description('list the version, position, lag and last error of each projection')
    .prints(lazy(actions, 'status'));

  projections
    .subcommand('rebuild [name]', 'rebuild beside the live table, and swap; run it again to resume')
    .option('--all', 'rebuild every projection, from one read of the log')
    .prints(lazy(actions, 'rebuild'));

  projections
    .command('verify [name]')
    .description('rebuild into temporary tables, and print the rows that differ from the live ones')
    .option('--all', 'verify every projection, which is the default')
    .option('--json', 'print JSON Lines, for scripts')
    .action(lazy(actions, 'verify'));
}
