import { writeFile } from 'node:fs/promises';
import { connect } from '../connection';
import { lazy, type Command } from './command';
import { nonEmptyWords } from './options';

/** Adds the subcommands of `audit` that treat the log as evidence, rather than read its events. */
export function addEvidence(audit: Command): void {
  const storage = () => import('../audit/storage.js');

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
    .option('--with-artifacts', "include the bytes of the exported streams' files")
    .requests(lazy(() => import('../audit/export.js'), 'exportTo'));

  audit
    .command('verify <file>')
    .description("check an export, a backup or a device's trail, with no server and no database")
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
    .option('--skip-damaged', 'leave out the artifacts that are missing or damaged in the file')
    .prints(lazy(storage, 'importFrom'));
}
