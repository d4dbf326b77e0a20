import { dropWhenSilent } from '#libs/contracts';
import { Wakeup, pause } from '#libs/platform/concurrency';
import { Daemon, Rejected } from '../../../dist/libs/client/device/daemon';
import { Journal } from '../../../dist/libs/client/device/journal';
import { Connection } from '../edges/connection';
import { JournalDisk } from '../edges/journal-disk';
import { Socket } from '../edges/socket';
import { LIMITS } from './infrastructure';

const SAVE = {
  name: 'save',
  description: 'Leaves a mark, which must not happen twice.',
  inputSchema: { type: 'object' },
  effect: 'write',
};

/** A device runs the product's daemon, and lends one tool whose effects are recorded. */
export class Device {
  process;
  private readonly files = new Map();

  constructor(
    private readonly world,
    private readonly cluster,
    readonly name,
    readonly id,
    private readonly token,
  ) {}

  start() {
    this.process = this.world.spawn(this.name);
    this.process.after(0, () => this.serve().catch((error) => this.exit(error)));
  }

  crash() {
    this.process.kill();
  }

  private serve() {
    const { world, process } = this;
    const tool = { offer: SAVE, run: ({ mark }, { signal }) => this.save(mark, signal) };
    return new Daemon({
      url: 'http://core',
      token: this.token,
      platform: { connect: () => this.connect() },
      toolbox: { tools: [tool], changes: new Wakeup() },
      journal: new Journal(
        new JournalDisk(this.files, new Connection(world, process, world.outside)),
      ),
      report: (message) => world.note(message),
    }).run(new AbortController().signal);
  }

  /** A hello of an earlier process can replace the link, and a service manager then starts anew. */
  private exit(error) {
    if (!(error instanceof Rejected)) return this.world.fail(error);
    this.world.note(`exits: ${error.message}`);
    this.crash();
    if (!error.isFinalForToken) this.start();
  }

  private connect() {
    const node = this.cluster.anyGateway();
    const socket = Socket.connect(this.world, this.process, node.process, (far) =>
      node.isServing ? node.accept(far) : far.terminate(),
    );
    return socket.on('open', () => dropWhenSilent(socket, LIMITS.linkPingSeconds * 1000));
  }

  private async save(mark, signal) {
    const { random, evidence } = this.world;
    await pause(random.duration(1, 100), signal);
    signal.throwIfAborted();
    this.world.note(`EFFECT ${mark}`);
    evidence.effects.push({ mark, deviceId: this.id, position: this.cluster.database.log.head });
    await pause(random.duration(1, 500), signal);
    return { saved: mark };
  }
}
