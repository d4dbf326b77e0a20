import { addEvidence } from './audit-evidence';
import { lazy, type Command } from './command';
import { nonEmptyWords, wholeNumber } from './options';

export function addAudit(program: Command): void {
  const reading = () => import('../audit/reading.js');
  const audit = program.subcommand(
    'audit',
    'replay, explain, seal, export, verify and purge the log',
  );

  audit
    .subcommand('replay [streams...]', 'print the events of some streams, or of all, in one order')
    .option('--principal <id>', "keep the events of this principal's streams")
    .option('--session <id>', "keep the events of this session's stream")
    .option('--device <device>', 'keep the events about, from or to this device, by id or slug')
    .option('--type <types>', 'keep these types, such as run.failed,tool.*', nonEmptyWords)
    .option('--since <time>', 'start at this time, such as 2026-01-31 or "2 hours ago"')
    .option('--until <time>', 'stop at this time')
    .option('-f, --follow', 'keep printing new events')
    .conflictsWith('until')
    .option('--json', 'print each stored envelope as a line of JSON')
    .action(lazy(reading, 'replay'));

  audit
    .subcommand('state', 'print a session or a device as it was')
    .option('--session <id>', 'print this session')
    .conflictsWith('device')
    .option('--device <device>', 'print this device, by id or slug')
    .option(
      '--at <time>',
      'as of this time, such as 2026-01-31T12:00Z, or "last tuesday" for the end of that day',
    )
    .option('--revision <n>', 'as of this revision of its stream', wholeNumber)
    .conflictsWith('at')
    .requests(lazy(reading, 'state'));

  audit
    .command('explain <call>')
    .description('say who asked for a call, what the gate said, who approved, and what came of it')
    .requests(lazy(() => import('../audit/explanation.js'), 'explain'));

  addEvidence(audit);
}
