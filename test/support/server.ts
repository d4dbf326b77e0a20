import { readFileSync } from 'node:fs';
import path from 'node:path';
import { stringify } from 'yaml';
import { Api } from './api';
import { cleanUp } from './cleanup';
import { freePort } from './ports';
import { createDatabase, sql } from './postgres';
import { Throughline } from './processes';
import { scratchFile, scratchFolder } from './scratch';
import { newChosenLog } from './stores';
import { until } from './until';

/** Many tests compare logs, into which no seal may fall unasked. */
export const QUIET = { sealIntervalSeconds: 86_400 };

/** Most tests answer each request to the model themselves, and expect none for a title. */
const UNTITLED = { modelTitles: false };

/** With these limits, the work of a node that was killed or frozen passes to another sooner. */
export const SHORT_LEASES = { leaseSeconds: 2 };

/** A real server process on a database of its own. It comes back on the same port after a restart. */
export class Server {
  atEnd = cleanUp.sameScope();

  static async start({
    env = {},
    limits = undefined,
    config = { limits },
    role = 'all',
    hasLink = false,
  } = {}) {
    const server = new Server(
      {
        THROUGHLINE_DATA_DIR: scratchFolder(),
        THROUGHLINE_PORT: String(await freePort()),
        THROUGHLINE_CONFIG: scratchFile(
          'config.yaml',
          stringify({ conversations: UNTITLED, ...config, limits: { ...QUIET, ...config.limits } }),
        ),
        ...('DATABASE_URL' in env ? {} : { DATABASE_URL: await createDatabase() }),
        ...('EVENTSTORE_URL' in env ? {} : await newChosenLog()),
        ...env,
      },
      role,
    );
    server.hasLink = hasLink;
    await server.boot();
    return server;
  }

  constructor(
    readonly env,
    readonly role,
  ) {
    this.url = `http://127.0.0.1:${env.THROUGHLINE_PORT}`;
    this.anonymous = new Api(this.url, undefined);
  }

  async boot(...flags) {
    const link = this.hasLink ? ['--link'] : [];
    const { role, env, atEnd } = this;
    this.process = new Throughline(['serve', ...link, '--role', role, ...flags], env, { atEnd });
    await this.process.prints(/is running/);
    if (!this.env.THROUGHLINE_TLS_CERT) await this.ready();
  }

  ready() {
    return until(async () => (await this.anonymous.get('/health/ready')).status === 200);
  }

  async restart(signal) {
    await this.process.stop(signal);
    await this.boot();
  }

  /** Another node of the same deployment. */
  async peer(role = 'all', env = {}) {
    return Server.start({
      role,
      env: { ...this.env, THROUGHLINE_PORT: String(await freePort()), ...env },
    });
  }

  /** The key that the first start made: owner, admin and auditor. */
  get root() {
    return new Api(
      this.url,
      readFileSync(path.join(this.env.THROUGHLINE_DATA_DIR, 'owner.token'), 'utf8'),
    );
  }

  /** The owner of a new principal, so that tests which share a server do not see each other. */
  async newOwner(scopes = undefined) {
    const { id, token } = await this.root.expect(201, 'POST', '/v1/principals', {
      name: 'someone',
      scopes,
    });
    return Object.assign(new Api(this.url, token), { principalId: id });
  }

  query(text, values = undefined) {
    return sql(this.env.DATABASE_URL, text, values);
  }

  get logs() {
    return this.process.stderr
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  }
}
