import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { EmbeddedPostgres } from '#libs/adapters/embedded-postgres';
import { Database, migrate } from '#libs/eventing';
import { Log } from '#libs/platform/logging';
import { DataFolder } from '#libs/settings';
import { newCertificate } from './certificate';
import { findEventStoreDb } from './eventstoredb-server';
import { LONG_LIVED } from './hosted-command';
import { administer, databaseUrl } from './postgres';
import { announceMissing } from './programs';

/** Starts one PostgreSQL for all tests, unless TEST_DATABASE_URL names one, and migrates a template. */
export default async function setUp() {
  if (![undefined, 'postgres', 'eventstoredb'].includes(process.env.TEST_STORE)) {
    throw new Error('TEST_STORE must be postgres or eventstoredb.');
  }
  announceMissing();
  // Jest starts its workers with the flags of this process.
  process.execArgv.push(...LONG_LIVED);
  const container = await findEventStoreDb();
  const scratch = await mkdtemp(path.join(tmpdir(), 'throughline-test-'));
  const embedded = process.env.TEST_DATABASE_URL
    ? undefined
    : await EmbeddedPostgres.start(new DataFolder(scratch), new Log('error'));
  const template = `throughline_test_${process.pid}`;
  Object.assign(process.env, {
    TEST_DATABASE_URL: embedded?.url ?? process.env.TEST_DATABASE_URL,
    TEST_TEMPLATE: template,
    TEST_SCRATCH: scratch,
  });
  process.env.TEST_CERTIFICATE = JSON.stringify(await newCertificate());
  globalThis.tearDown = async () => {
    await container?.stop();
    if (embedded) await embedded.stop();
    else await administer(`drop database if exists ${template}`);
    await rm(scratch, { recursive: true, force: true });
  };

  if (embedded) {
    // No test kills this server, so it need not wait for the disk. Its password is cheap to check.
    const { password } = new URL(embedded.url);
    await administer(`set scram_iterations = 1; alter role current_user password '${password}'`);
    for (const setting of ['fsync', 'synchronous_commit', 'full_page_writes', 'autovacuum'])
      await administer(`alter system set ${setting} = off`);
    await administer('select pg_reload_conf()');
  }
  await administer(`create database ${template} encoding 'UTF8' template template0`);
  const database = new Database(databaseUrl(template), new Log('silent'));
  await migrate(database);
  await database.close();
}
