import { readFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { EmbeddedPostgres } from '#libs/adapters/embedded-postgres';
import { Log } from '#libs/platform/logging';
import { DataFolder } from '#libs/settings';
import { cleanUp } from '../../support/cleanup';
import { Daemon } from '../../support/daemon';
import { Relay } from '../../support/ports';
import { sql } from '../../support/postgres';
import { scratchFolder } from '../../support/scratch';
import { Server } from '../../support/server';
import { newChosenLog, newStorage, openLog } from '../../support/stores';
import { range, until } from '../../support/until';

const LIMITS = {
  leaseSeconds: 2,
  linkPingSeconds: 1,
  linkGraceSeconds: 3,
  callTimeoutSeconds: 15,
  sealIntervalSeconds: 3,
};
const PAGE = 200;

/** Two gateways, two workers, two daemons and a PostgreSQL of their own, with a relay on every connection between them. */
export class Cluster {
  static async start() {
    const cluster = new Cluster();
    cluster.folder = scratchFolder();
    const postgres = await EmbeddedPostgres.start(
      new DataFolder(cluster.folder),
      new Log('silent'),
    );
    cleanUp.add(() => postgres.stop());
    const THROUGHLINE_DATA_DIR = scratchFolder();
    cluster.env = {
      DATABASE_URL: postgres.url,
      EVENTSTORE_URL: undefined,
      ...(await newChosenLog()),
      THROUGHLINE_DATA_DIR,
    };

    const nodeOf = async (role) => {
      const [env, relays] = [{ ...cluster.env }, []];
      for (const name of ['DATABASE_URL', 'EVENTSTORE_URL'].filter((it) => env[it])) {
        relays.push(await Relay.to(env[name]));
        env[name] = relays.at(-1).url;
      }
      return Object.assign(await Server.start({ role, env, limits: LIMITS }), { relays });
    };
    const first = await nodeOf('gateway');
    const [second, ...workers] = await Promise.all(['gateway', 'worker', 'worker'].map(nodeOf));
    Object.assign(cluster, { gateways: [first, second], workers, root: first.root });

    cluster.daemons = await Promise.all(
      range(2).map(async (n) => {
        const [device, via] = [
          await first.root.newDevice(`laptop${n}`),
          await Relay.to(cluster.gateways[n].url),
        ];
        return Object.assign(await Daemon.start(device, { flags: ['--shell'], via }), {
          device,
          relays: [via],
        });
      }),
    );
    return cluster;
  }

  /** Each harms the nth of its kind, and has mended it when it returns. Only a relay needs to be told for how long. */
  get faults() {
    const { gateways, workers, daemons } = this;
    const nodes = [...gateways, ...workers];
    return {
      'kill a gateway': (n) => restart(gateways[n % 2]),
      'kill a worker': (n) => restart(workers[n % 2]),
      'kill a daemon': (n) => restart(daemons[n % 2]),
      'stall a worker': (n) => stall(workers[n % 2]),
      'freeze a daemon': (n) => stall(daemons[n % 2]),
      'kill PostgreSQL': () => this.killPostgres(),
      "cut a node's stores": (n, ms) => disturb(nodes[n % 4], 'down', ms),
      "freeze a node's stores": (n, ms) => disturb(nodes[n % 4], 'frozen', ms),
      "lose the answers of a node's stores": (n, ms) => disturb(nodes[n % 4], 'deaf', ms),
      'cut a link': (n, ms) => disturb(daemons[n % 2], 'down', ms),
      'freeze a link': (n, ms) =>
        disturb(daemons[n % 2], 'frozen', ms + 2000 * LIMITS.linkPingSeconds),
    };
  }

  /** Stops every node, and starts a gateway and a worker again on new stores that hold only these events, as a restored dump does. */
  async restore(backup) {
    const nodes = [...this.gateways, ...this.workers];
    await Promise.all(nodes.map(({ process }) => process.stop()));
    const storage = await newStorage();
    for (const { env } of [this, ...nodes]) Object.assign(env, storage);
    const log = await openLog(storage);
    const events = backup.map(({ position: _, ...event }) => event);
    for (let n = 0; n < events.length; n += PAGE)
      await log.preparePage(events.slice(n, n + PAGE), ({ revision }) => revision === 0)();
    await Promise.all([this.gateways[0].boot(), this.workers[0].boot()]);
  }

  /** With all its processes at once, so that it must recover from its write-ahead log. Its supervisor starts it again. */
  async killPostgres() {
    const url = this.env.DATABASE_URL;
    const postmaster = parseInt(
      readFileSync(path.join(this.folder, 'postgres/data/postmaster.pid'), 'utf8'),
    );
    const children = await sql(
      url,
      'select pid from pg_stat_activity where pid <> pg_backend_pid()',
    );
    for (const pid of [postmaster, ...children.map((it) => it.pid)]) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch (error) {
        if (error.code !== 'ESRCH') throw error;
      }
    }
    await until(() => sql(url, 'select').catch(() => false));
  }
}

async function restart(it) {
  await it.process.stop('SIGKILL');
  await it.boot();
}

/** For longer than a lease or a link lasts, so that it wakes to find itself given up. */
async function stall({ process: { child } }) {
  child.kill('SIGSTOP');
  await sleep(4000);
  child.kill('SIGCONT');
}

async function disturb({ relays }, state, ms) {
  for (const relay of relays) relay.set(state);
  await sleep(ms);
  for (const relay of relays) relay.set('up');
}
