import { CommandBus } from '@nestjs/cqrs';
import { RevocationRecorder, RunLoop, Timers } from '#apps/worker';
import { Leases } from '#libs/eventing';
import { Log } from '#libs/platform/logging';
import { DeviceLinks } from '../../../dist/apps/gateway/src/link/device-links';
import { LinkSocket } from '../../../dist/apps/gateway/src/link/link-socket';
import { Connection } from '../edges/connection';
import { LIMITS, startInfrastructure } from './infrastructure';
import { Injector } from './injector';

const JOBS = [Timers, RevocationRecorder, RunLoop];

/** A simulated node is only ever killed, and never stopped in order. */
const NEVER = new AbortController().signal;

/** A node is one server of the cluster. Each start gives it a new process, and a new id. */
export class Node {
  process;
  connection;
  /** This is undefined until the node has started. */
  id;
  /** The node has taken this many requests that it has yet to answer. */
  requests = 0;
  private injector;

  constructor(
    private readonly world,
    private readonly cluster,
    readonly name,
    readonly role: 'all' | 'gateway' | 'worker',
  ) {}

  get isServing() {
    return this.id !== undefined && this.role !== 'worker';
  }

  start() {
    this.process = this.world.spawn(this.name);
    this.connection = new Connection(this.world, this.process, this.cluster.database.process);
    this.process.after(0, () => this.boot().catch(this.world.fail));
  }

  crash() {
    this.process.kill();
    Object.assign(this, { id: undefined, requests: 0 });
  }

  get(type) {
    return this.injector.get(type);
  }

  execute(command) {
    return this.get(CommandBus).execute(command);
  }

  accept(socket) {
    const { log } = this.cluster.database;
    const linkedAt = log.head;
    socket.onSend = ({ type, callId }) => {
      if (type === 'call') this.world.evidence.sends.push({ callId, linkedAt, position: log.head });
    };
    const link = new LinkSocket(socket, LIMITS.linkPingSeconds * 1000, this.get(Log));
    this.get(DeviceLinks).serve(link, NEVER).catch(this.world.fail);
  }

  private async boot() {
    const { database, checksAtomically } = this.cluster;
    const isWorker = this.role !== 'gateway';
    this.injector = new Injector(
      await startInfrastructure(this.world, database, this.connection, {
        checksAtomically,
        isWorker,
      }),
    );
    if (this.role !== 'worker') this.get(DeviceLinks);
    if (isWorker) for (const job of JOBS) this.get(job).start();
    this.id = this.get(Leases).nodeId;
    this.world.note(`starts with the id ${this.id}`);
  }
}
