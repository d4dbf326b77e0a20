import { writeFile } from 'node:fs/promises';
import { connect } from '../connection';
import { lazy, type Command } from './command';
import { nonEmptyWords, wholeNumber } from './options';

export function addAudit(program: Command): void {
  const reading = () => import('../audit/reading.js');
  const storage = () => import('../audit/storage.js');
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

  audit
    .subcommand(
      'purge',
      "remove erased text from the files of this machine's embedded database, now",
    )
    .action(lazy(storage, 'purge'));

  audit
    .subcommand('seal', 'seal the log now, if any event is unsealed')
    .option('--out <file>', 'keep a copy of the last seal, to expose a later rollback')
    .requests(async (client, { out }: { out?: string }) => {
      const { last } = await client.request('post', '/v1/audit/seals');
      if (out) await writeFile(out, `${JSON.stringify(last)}\n`);
      const text = `Every event is sealed. The last seal is number ${last?.revision ?? ''}, made at ${last?.at ?? ''}.`;
      return { json: last, text };
    });

  audit
    .subcommand('key', 'print the public key that signs the seals, as PEM')
    .option('--rotate', 'switch to a new key first')
    .action(async ({ rotate }: { rotate?: boolean }) => {
      const client = await connect();
      const status = await (rotate
        ? client.request('post', '/v1/audit/seals/rotate')
        : client.request('get', '/v1/audit/seals'));
      process.stdout.write(status.publicKey);
    });

  audit
    .subcommand('export <file>', 'write the log as JSON Lines, compressed if the name ends in .gz')
    .option('--session <ids>', 'export only these sessions, with the seals', nonEmptyWords)
    .option('--device <devices>', 'export only these devices, by id or slug', nonEmptyWords)
    .option('--principal <ids>', 'export only the streams of these principals', nonEmptyWords)
    .requests(lazy(() => import('../audit/export.js'), 'exportTo'));

  audit
    .command('verify <file>')
    .description("check an export or a device's trail, with no server and no database")
    .option('--key <pem>', 'a file with the public key; without it, the origin is not checked')
    .option(
      '--seal <file>',
      'a seal that you kept, which the export must hold; repeat it for several',
      (file) => [file],
    )
    .prints(lazy(() => import('../audit/verify.js'), 'verify'));

  audit
    .command('import <file>')
    .description('load an export into an empty store, read-only; run it again to resume')
    .option('--restore', 'restore it as a live log, which needs the deployment key')
    .prints(lazy(storage, 'importFrom'));
}
