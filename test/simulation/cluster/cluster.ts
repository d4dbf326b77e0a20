import { prepareAppend } from '#libs/eventing';
import { pause } from '#libs/platform/concurrency';
import { DatabaseServer } from '../edges/database-server';
import { Tables } from '../edges/tables';
import { Device } from './device';
import { Node } from './node';

const POLL_MS = 5;

const LAYOUTS = [
  ['all', 'all'],
  ['all', 'worker'],
  ['all', 'gateway'],
  ['gateway', 'worker', 'worker'],
];

/** A cluster is the database, the nodes and the devices of one run. The seed picks its layout. */
export class Cluster {
  readonly database;
  readonly nodes;
  readonly devices = [];
  readonly checksAtomically;
  /** Unlike the read models, these tables never lag. Only the simulation itself reads them. */
  readonly present = new Tables(['runs', 'calls', 'presence']);

  constructor(private readonly world) {
    this.checksAtomically = world.random.chance(0.5);
    this.database = new DatabaseServer(world);
    this.nodes = world.random
      .pick(LAYOUTS)
      .map((role, n) => new Node(world, this, `${role}-${n + 1}`, role));
    this.onEvent((event) => {
      this.present.project(event);
      world.note(this.describe(event), 'log');
    });
  }

  /** Starts the nodes on a log that begins with these events. */
  async start(events = []) {
    this.world.note(`preconditions are checked ${this.checksAtomically ? 'atomically' : 'first'}`);
    const { log } = this.database;
    for (const event of events)
      log.append(prepareAppend([event], log.revisionOf(event.stream)), []);
    for (const node of this.nodes) node.start();
    while (this.nodes.some(({ id }) => !id)) await pause(POLL_MS);
  }

  async attach({ slug, id, token }) {
    const device = new Device(this.world, this, slug, id, token);
    this.devices.push(device);
    device.start();
    while (!this.present.row('presence', id).online) await pause(POLL_MS);
  }

  /** The gateway may be frozen or dead, since a client cannot know. */
  anyGateway() {
    return this.world.random.pick(this.nodes.filter(({ role }) => role !== 'worker'));
  }

  onEvent(listener) {
    this.database.log.listeners.add((events) => events.forEach(listener));
  }

  private describe({ position, type, actor, data }) {
    const { name: author = `${actor.kind} ${actor.id}` } =
      [...this.nodes, ...this.devices].find(({ id }) => id === actor.id) ?? {};
    const subject = data.callId ?? data.runId ?? data.deviceId;
    const details = [subject, data.slug, data.epoch, data.status, data.outcome, data.code];
    return `#${Number(position)} ${[type, ...details].filter(Boolean).join(' ')} by ${author}`;
  }
}
