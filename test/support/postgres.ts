import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { cleanUp } from './cleanup';

export function databaseUrl(name) {
  const url = new URL(process.env.TEST_DATABASE_URL);
  url.pathname = name;
  return url.href;
}

export async function sql(url, text, values = undefined) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

export function administer(text) {
  return sql(process.env.TEST_DATABASE_URL, text);
}

/** A database of the test's own: migrated, or as empty as a new user's. */
export async function createDatabase({ migrated = true, encoding = 'UTF8' } = {}) {
  const name = `throughline_test_${randomBytes(6).toString('hex')}`;
  const template = migrated ? process.env.TEST_TEMPLATE : 'template0';
  const { administration } = globalThis.ofWorker;
  await administration.query(
    `create database ${name} encoding '${encoding}' template ${template} strategy file_copy`,
  );
  cleanUp.add(() => administration.query(`drop database ${name} with (force)`));
  return databaseUrl(name);
}

/** Holds a table as a long query would, so that no rebuild can swap it during the work. */
export async function whileReading(url, table, work) {
  const client = new pg.Client({ connectionString: url });
  await client.connect();
  try {
    await client.query(`begin; lock table ${table} in access share mode`);
    await work();
  } finally {
    await client.end();
  }
}
