import { OUTCOMES } from '#libs/contracts/vocabulary';
import { addEvidence } from './audit-evidence';
import { lazy, type Command } from './command';
import { listOf, nonEmpty, nonEmptyWords, wholeNumber } from './options';

export function addAudit(program: Command): void {
  const reading = () => import('../audit/reading.js');
  const audit = program.subcommand(
    'audit',
    'replay, search, explain, seal, export, verify and purge the log',
  );

  narrowed(
    audit.subcommand(
      'replay [streams...]',
      'print the events of some streams, or of all, in one order',
    ),
    'events',
    'keep the events about, from or to this device',
  )
    .option(
      '--actor <name>',
      'keep what this key, device, pairing or schedule wrote, by id or name',
      nonEmpty,
    )
    .option('--type <types>', 'keep these types, such as run.failed,tool.*', nonEmptyWords)
    .option('-f, --follow', 'keep printing new events')
    .conflictsWith('until')
    .option('--json', 'print each stored envelope as a line of JSON')
    .action(lazy(reading, 'replay'));

  narrowed(
    audit.subcommand(
      'calls [words...]',
      'find calls by the words in their arguments, newest first',
    ),
    'calls',
    'keep the calls that were meant for this device',
  )
    .option('--outcome <outcomes>', `keep these of ${OUTCOMES.join(', ')}`, listOf(OUTCOMES))
    .option(
      '--approver <name>',
      'keep what this key, device or pairing approved or denied, by id or name',
      nonEmpty,
    )
    .limited(20)
    .requests(lazy(() => import('../audit/calls.js'), 'findCalls'));

  audit
    .subcommand('impact', 'list what a lost or stolen device did, and what came of it')
    .requiredOption('--device <device>', 'the device, by id or slug', nonEmpty)
    .option('--since <time>', 'when it was lost, such as 2026-01-31 or "2 hours ago"')
    .requests(lazy(() => import('../audit/impact.js'), 'impact'));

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

function narrowed(command: Command, things: string, ofDevice: string): Command {
  return command
    .option('--principal <id>', `keep the ${things} of this principal`)
    .option('--session <id>', `keep the ${things} of this session`)
    .option('--device <device>', `${ofDevice}, by id or slug`)
    .option(
      '--tool <tools>',
      `keep the ${things} that name these tools, such as write_file,mcp.*`,
      nonEmptyWords,
    )
    .option('--since <time>', 'start at this time, such as 2026-01-31 or "2 hours ago"')
    .option('--until <time>', 'stop at this time');
}
