import { EventEmitter } from 'node:events';

const [CONNECTING, OPEN, CLOSED] = [0, 1, 3];
const ABNORMAL = 1006;
const HANDSHAKE_MS = 2000;

/** The core refuses a second hello as a device's mistake, so a hello is never repeated. */
const HELLO_FAULTS = ['lost frame', 'late frame'];
const FRAME_FAULTS = [...HELLO_FAULTS, 'repeated frame'];

/** This is one end of a WebSocket, with the methods of `ws` that a node and a device use. */
export class Socket extends EventEmitter {
  readyState = CONNECTING;
  onSend = (_frame) => undefined;
  private peer: Socket;
  /** Nothing that this end sends arrives any more. */
  private isMute = false;
  private lastArrival = 0;

  /** Returns the device's end at once, and hands the other to `accept` in the node's process. */
  static connect(world, device, node, accept) {
    const [near, far] = [new Socket(world, device), new Socket(world, node)];
    [near.peer, far.peer] = [far, near];
    device.after(HANDSHAKE_MS, () => near.readyState === CONNECTING && near.terminate());
    if (node.state === 'dead') far.terminate();
    near.transmit(() => {
      far.readyState = OPEN;
      accept(far);
      far.transmit(() => {
        near.readyState = OPEN;
        near.emit('open');
      });
    });
    return near;
  }

  private constructor(
    private readonly world,
    private readonly process,
  ) {
    super();
    // A killed process resets its connections, but a machine that loses power says nothing.
    process.onDeath.add(() => world.random.chance(0.7) && this.terminate());
  }

  addEventListener(type, listener) {
    if (type === 'message') this.on(type, (data) => listener({ data }));
    else this.on(type, (code, reason) => listener({ code, reason }));
  }

  send(text) {
    if (this.readyState !== OPEN) return;
    const { faults, random } = this.world;
    const frame = JSON.parse(text);
    const what = `${frame.type} ${frame.callId ?? ''}`.trim();
    this.world.note(`sends ${what} to ${this.peer.process.name}`);
    this.onSend(frame);

    const deliver = () => this.peer.emit('message', Buffer.from(text), false);
    const isHeard = !this.isMute && this.peer.readyState === OPEN;
    const fault = isHeard && faults.choose(frame.type === 'hello' ? HELLO_FAULTS : FRAME_FAULTS);
    const deliverAndCount = () => (faults.count(fault, what), deliver());
    if (fault === 'lost frame') this.lose(what);
    else if (fault === 'late frame') this.transmit(deliverAndCount, random.duration(50, 3000));
    else this.transmit(deliver);
    if (fault === 'repeated frame')
      faults.lastFor(random.duration(1, 1000), () => this.transmit(deliverAndCount));
  }

  ping() {
    this.transmit(() => this.peer.transmit(() => this.emit('pong')));
  }

  close(code, reason = '') {
    if (this.readyState === CLOSED) return;
    this.transmit(() => this.peer.end(code, String(reason)));
    this.end(code, String(reason));
  }

  terminate() {
    this.close(ABNORMAL);
  }

  /**
   * A connection that loses a frame does not last. Either it falls silent until a ping finds that
   * out, or it carries later frames for a while and then breaks.
   */
  private lose(what) {
    const { faults, random } = this.world;
    faults.count('lost frame', what);
    if (random.chance(0.3)) this.isMute = this.peer.isMute = true;
    else faults.lastFor(random.duration(1, 1000), () => this.terminate());
  }

  /** Whatever is sent arrives in order, so a late frame holds back those behind it. */
  private transmit(arrive, delayMs = this.world.random.latency()) {
    if (this.isMute) return;
    const { now } = this.world.scheduler;
    this.lastArrival = Math.max(this.lastArrival + 0.001, now + delayMs);
    const { peer } = this;
    peer.process.after(this.lastArrival - now, () => peer.readyState !== CLOSED && arrive());
  }

  private end(code, reason) {
    this.readyState = CLOSED;
    this.process.after(0, () => this.emit('close', code, reason));
  }
}
