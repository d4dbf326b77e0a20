import { LIMITS } from '../cluster/infrastructure';

const LEASE_MS = LIMITS.leaseSeconds * 1000;

const NODE_FAULTS = ['node crash', 'lapsed lease', 'database cut off', 'clock step'];
const DEVICE_FAULTS = ['device crash', 'device freeze', 'clock step'];

/** After any step of a node or a device that has work in hand, a fault may strike it. */
export class ProcessFaults {
  /** Each of these wakes a frozen node. */
  private readonly alarms = [];

  constructor(
    private readonly world,
    private readonly cluster,
  ) {
    world.scheduler.afterStep = (process) => this.afterStep(process);
    // A frozen node does most harm if it wakes just after another has claimed its run.
    cluster.onEvent(({ type }) => {
      if (type !== 'run.claimed') return;
      for (const alarm of this.alarms.splice(0))
        world.outside.after(world.random.duration(0.1, 50), alarm);
    });
  }

  private afterStep(process) {
    const { nodes, devices } = this.cluster;
    const node = nodes.find((it) => it.process === process);
    const device = devices.find((it) => it.process === process);
    if (node && this.isNodeBusy(node)) this.strike(node, NODE_FAULTS);
    if (device && this.isDeviceBusy(device)) this.strike(device, DEVICE_FAULTS);
  }

  private isNodeBusy({ id, requests }) {
    const { present } = this.cluster;
    const relays = ({ deviceId }) => present.row('presence', deviceId).nodeId === id;
    return (
      requests > 0 ||
      present.where('runs', ({ nodeId }) => nodeId === id).length > 0 ||
      present.where('calls', relays).length > 0
    );
  }

  private isDeviceBusy({ id, process }) {
    const calls = this.cluster.present.where('calls', ({ deviceId }) => deviceId === id);
    return process.state === 'running' && calls.length > 0;
  }

  private strike(victim, kinds) {
    const kind = this.world.faults.choose(kinds);
    if (kind === 'node crash' || kind === 'device crash') this.crash(kind, victim);
    if (kind === 'lapsed lease') this.freezeNode(victim);
    if (kind === 'device freeze') this.freezeDevice(victim);
    if (kind === 'database cut off') this.cutOff(victim);
    if (kind === 'clock step') this.stepClock(victim);
  }

  private crash(kind, victim) {
    const { faults, random } = this.world;
    faults.count(kind, victim.name);
    victim.crash();
    faults.lastFor(random.duration(10, LEASE_MS), () => victim.start());
  }

  /** A freeze counts only if the node's lease has lapsed by the time it wakes. */
  private freezeNode({ process, id, name }) {
    const { faults, random } = this.world;
    this.world.note('freezes');
    process.freeze();
    const wake = faults.lastFor(random.duration(LEASE_MS, 2 * LEASE_MS), () => {
      if (this.cluster.database.leases.isLive(id)) this.world.note('wakes in time', name);
      else faults.count('lapsed lease', `${name} wakes`);
      process.thaw();
    });
    this.alarms.push(() => this.cluster.database.leases.isLive(id) || wake());
  }

  private freezeDevice({ process, name }) {
    const { faults, random } = this.world;
    faults.count('device freeze', name);
    process.freeze();
    faults.lastFor(random.duration(500, 8000), () => process.thaw());
  }

  /** The longer cuts outlast both a lease and the retries of an append. */
  private cutOff({ connection, name }) {
    if (connection.isCut) return;
    const { faults, random } = this.world;
    const { refusals } = connection;
    this.world.note('loses the database');
    connection.isCut = true;
    faults.lastFor(random.duration(200, 5000), () => {
      connection.isCut = false;
      if (connection.refusals > refusals) faults.count('database cut off', `${name} is back`);
    });
  }

  /** Some steps hit the database instead, by whose clock the victim's leases lapse. */
  private stepClock(victim) {
    const { faults, random } = this.world;
    const { process } = random.chance(0.25) ? this.cluster.database : victim;
    const stepMs = Math.round(random.pick([1, -1]) * random.duration(500, 120_000));
    const { clockReadings } = process;
    this.world.note(`has its clock stepped by ${stepMs} ms`, process.name);
    process.clockOffsetMs += stepMs;
    faults.lastFor(random.duration(20, 2000), () => {
      process.clockOffsetMs -= stepMs;
      if (process.clockReadings > clockReadings)
        faults.count('clock step', `${process.name} is set right`);
    });
  }
}
