import { once } from 'node:events';
import { existsSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:net';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { newCertificate } from '../support/certificate';
import { StandIn } from '../support/eventstoredb-stand-in';
import { USUAL_RIGHTS } from '../support/eventstoredb-users';
import { freePort, listen } from '../support/ports';
import { createDatabase, sql } from '../support/postgres';
import { Throughline, run } from '../support/processes';
import { Server } from '../support/server';
import { until } from '../support/until';

async function expectRefusal(env, message) {
  const { code, stdout, stderr } = await run(['serve'], { THROUGHLINE_PORT: '0', ...env });
  expect({ code, stdout, lines: stderr.trimEnd().split('\n') }).toEqual({
    code: 1,
    stdout: '',
    lines: [expect.stringMatching(message)],
  });
}

describe('with the embedded database', () => {
  let server, firstStart;
  beforeAll(async () => {
    // A variable that is meant for another PostgreSQL must not reach this one.
    server = await Server.start({ env: { DATABASE_URL: undefined, PGCHANNELBINDING: 'require' } });
    firstStart = server.process;
  });
  afterAll(() => server.process.stop());

  /** A new database is costly, so the tests share one, and each may leave its server running or not. */
  const running = () => server.process.code === undefined || server.boot();
  const fileOf = (name) => path.join(server.env.THROUGHLINE_DATA_DIR, name);
  function postmaster() {
    const [pid, , , port, socketFolder, address] = readFileSync(
      fileOf('postgres/data/postmaster.pid'),
      'utf8',
    ).split('\n');
    return { pid: Number(pid), port, socketFolder, address };
  }

  it('keeps it on loopback behind a password, and its secrets private', async () => {
    await running();
    const { port, ...listening } = postmaster();
    expect(listening).toMatchObject({ address: '127.0.0.1', socketFolder: '' });
    await expect(
      sql(`postgres://throughline:guess@127.0.0.1:${port}/postgres`, 'select'),
    ).rejects.toThrow(/password/);
    for (const name of ['owner.token', 'deployment.key', 'postgres.password'])
      expect(statSync(fileOf(name)).mode & 0o777).toBe(0o600);
    expect(firstStart.stdout).toMatch(/throughline chat/);

    await expectRefusal(
      { THROUGHLINE_DATA_DIR: server.env.THROUGHLINE_DATA_DIR },
      /Another Throughline server is using the data folder/,
    );
    await server.root.openSession();
    expect((await server.process.stop()).code).toBe(0);
    expect(existsSync(fileOf('postgres/data/postmaster.pid'))).toBe(false);
  });

  it('prints a link that signs a browser in only on a terminal', async () => {
    await server.process.stop();
    const { stdout, stderr } = firstStart;
    expect(stdout).toContain('"throughline open" makes a link');
    expect(stdout + stderr).not.toContain('/enroll#');

    const typed = new Throughline(['serve'], server.env, { hasTerminal: true });
    await typed.prints(/\/enroll#\S+/);
    typed.type('\x03');
    expect((await typed.ended()).code).toBe(0);
  });

  it('starts again after kill -9, whether or not the database died too', async () => {
    await running();
    const owner = await server.newOwner();
    const { id } = await owner.openSession();
    const { pid } = postmaster();
    await server.restart('SIGKILL');
    expect(postmaster().pid).toBe(pid);

    process.kill(pid, 'SIGKILL');
    await server.restart('SIGKILL');
    expect(await owner.all('/v1/sessions')).toMatchObject([{ id }]);
    expect((await owner.say({ id }, 'hello')).status).toBe('COMPLETED');
  });

  it('makes no new key or password in place of a missing one', async () => {
    await server.process.stop();
    for (const [name, ifEmpty] of [
      ['deployment.key', /another deployment key/],
      ['postgres.password', /postgres.password is empty. Restore/],
    ]) {
      const file = fileOf(name);
      renameSync(file, `${file}.backup`);
      await expectRefusal(server.env, `is missing. Restore .*${name} from a backup`);
      expect(existsSync(file)).toBe(false);
      writeFileSync(file, '');
      await expectRefusal(server.env, ifEmpty);
      renameSync(`${file}.backup`, file);
    }
    await server.boot();
  });

  it('starts the database again if it dies', async () => {
    await running();
    const session = await server.root.openSession();
    const { pid } = postmaster();
    process.kill(pid, 'SIGQUIT');
    await until(() => server.logs.some(({ msg }) => /started again/.test(msg)));
    await server.ready();
    await until(async () => (await server.root.get(`/v1/sessions/${session.id}`)).status === 200);
    expect(postmaster().pid).not.toBe(pid);
  });

  it('leaves no database running when the port is taken', async () => {
    await server.process.stop();
    const port = await listen(createServer());
    await expectRefusal(
      { THROUGHLINE_PORT: String(port), THROUGHLINE_DATA_DIR: server.env.THROUGHLINE_DATA_DIR },
      `Port ${port} on 127.0.0.1 is already in use`,
    );
    expect(existsSync(fileOf('postgres/data/postmaster.pid'))).toBe(false);
  });
});

describe('refuses in one line', () => {
  it('a mistyped setting', () =>
    expectRefusal({ THROUGHLINE_PROT: '1' }, /Did you mean THROUGHLINE_PORT/));

  it('an unreachable database, without its password', async () =>
    expectRefusal(
      { DATABASE_URL: `postgres://u:hunter2@127.0.0.1:${await freePort()}/d` },
      /^(?!.*hunter2).*DATABASE_URL.*ECONNREFUSED/,
    ));

  it('a database in another encoding', async () =>
    expectRefusal(
      { DATABASE_URL: await createDatabase({ migrated: false, encoding: 'SQL_ASCII' }) },
      /encoding is SQL_ASCII/,
    ));

  it('a schema newer than the code', async () => {
    const DATABASE_URL = await createDatabase();
    await sql(
      DATABASE_URL,
      `insert into throughline.migrations (name, run_on) values ('9999_future', now())`,
    );
    await expectRefusal({ DATABASE_URL }, /schema is newer than this code.*9999_future/);
  });
});

it('on EventStoreDB, names a missing right, answers 503 to a rejected password, and never shows it', async () => {
  const eventStore = await StandIn.start({ tls: true });
  const env = {
    DATABASE_URL: await createDatabase(),
    EVENTSTORE_URL: `${eventStore.urlFor('app:hunter2')}&keepAlive=5`,
    DEBUG: 'esdb:*',
  };
  eventStore.users.set('app', 'hunter2', USUAL_RIGHTS);
  const refused = await run(['serve'], { THROUGHLINE_PORT: '0', ...env });
  expect([refused.code, refused.stderr]).toEqual([
    1,
    expect.stringMatching(/EVENTSTORE_URL: The user app may not read \$all/),
  ]);

  eventStore.users.set('app', 'hunter2');
  const server = await Server.start({ env });
  eventStore.users.set('app', 'another');
  for (const route of ['/v1/sessions', '/health/ready']) {
    expect(await server.root.get(route)).toMatchObject({
      status: 503,
      body: { detail: expect.stringMatching(/rejects this server's login/) },
    });
  }
  eventStore.users.set('app', 'hunter2');
  await server.root.openSession();

  const { stdout, stderr } = await server.process.stop();
  expect(stderr).toMatch(/The option keepAlive is unknown/);
  expect(refused.stderr + stdout + stderr).not.toContain('hunter2');
});

describe('a running server', () => {
  let server;
  beforeAll(async () => {
    server = await Server.start({
      env: {
        THROUGHLINE_TRUST_PROXY: '127.0.0.1',
        THROUGHLINE_PUBLIC_URL: 'https://assistant.example/',
      },
      limits: { failedSignInsPerMinute: 1 },
    });
  });

  it('is not joined by a node with another deployment key', () =>
    expectRefusal(
      { ...server.env, THROUGHLINE_PORT: '0', THROUGHLINE_SECRET: 'x'.repeat(32) },
      /another deployment key/,
    ));

  it('serves its API reference from itself', async () => {
    const { url } = server;
    const page = await fetch(url);
    const assets = [...(await page.text()).matchAll(/(?:src|href)="([^"]+)"/g)].map(
      ([, link]) => new URL(link, page.url),
    );
    expect(assets.length).toBeGreaterThan(2);
    for (const asset of assets)
      expect([asset.origin, (await fetch(asset)).status]).toEqual([url, 200]);
  });

  it('answers a request that offers an upgrade it does not take', async () => {
    const { url, root } = server;
    const headers = {
      authorization: `Bearer ${root.token}`,
      'content-type': 'application/json',
      connection: 'Upgrade',
      upgrade: 'h2c',
    };
    const [response] = await once(
      request(`${url}/v1/sessions`, { method: 'POST', headers, agent: false }).end('{"title":"t"}'),
      'response',
    );
    expect(await json(response)).toMatchObject({ title: 't' });
  });

  it('believes the named proxy about addresses, and links to the public URL', async () => {
    const guessFrom = async (address) =>
      (
        await server.anonymous.post(
          '/v1/enrollments/redeem',
          { code: 'x' },
          { 'x-forwarded-for': address },
        )
      ).status;
    expect([
      await guessFrom('192.0.2.1'),
      await guessFrom('192.0.2.1'),
      await guessFrom('192.0.2.2'),
    ]).toEqual([401, 429, 401]);
    const { code, url } = await server.root.expect(201, 'POST', '/v1/enrollments', {
      name: 'd',
      kind: 'web',
      scopes: [],
    });
    expect(url).toBe(`https://assistant.example/enroll#${code}`);
  });
});

it('serves requests and links over TLS', async () => {
  const { certFile: cert, keyFile: key } = await newCertificate();
  const { env } = await Server.start({
    env: { THROUGHLINE_TLS_CERT: cert, THROUGHLINE_TLS_KEY: key },
  });
  const local = { THROUGHLINE_DATA_DIR: env.THROUGHLINE_DATA_DIR };
  expect((await run(['devices'], local)).stderr).toMatch(/self.signed certificate/);
  await new Throughline(['device'], { ...local, NODE_EXTRA_CA_CERTS: cert }).prints(
    /Attached to https:/,
  );
});
