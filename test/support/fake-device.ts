import { once } from 'node:events';
import { WebSocket } from 'ws';
import { cleanUp } from './cleanup';
import { until } from './until';

export function tool(name, effect, more = {}) {
  return {
    name,
    description: `A ${effect} tool.`,
    inputSchema: { type: 'object' },
    effect,
    ...more,
  };
}

export const TOOLS = [
  tool('look', 'read'),
  tool('save', 'write'),
  tool('exec', 'execute'),
  tool('fetch', 'network'),
];

const echo = (call) => ({ ok: true, output: call.arguments });
export const silence = () => undefined;

/** A real WebSocket that speaks the link's frames by hand. By default it echoes each call's arguments. */
export class FakeDevice {
  frames = [];
  closed = undefined;

  static async connect({ url }, options = {}) {
    const socket = new WebSocket(`${url.replace('http', 'ws')}/v1/device-link`, options);
    const device = new FakeDevice(socket);
    await once(socket, 'open');
    return device;
  }

  static async attach(api, tools = TOOLS, answer = echo, options = {}) {
    const device = await FakeDevice.connect(api, options);
    device.answer = answer;
    device.send({ type: 'hello', token: api.token, tools });
    await device.gets('ready');
    return device;
  }

  constructor(readonly socket) {
    socket.on('error', () => undefined);
    socket.on('close', (code, reason) => (this.closed = { code, reason: String(reason) }));
    socket.on('message', (data) => {
      const frame = JSON.parse(data);
      this.frames.push(frame);
      const result = frame.type === 'call' && this.answer?.(frame);
      if (result) this.reply(frame, result);
    });
    cleanUp.add(() => socket.terminate());
  }

  get calls() {
    return this.frames.filter(({ type }) => type === 'call');
  }

  send(frame) {
    this.socket.send(
      typeof frame === 'string' || Buffer.isBuffer(frame) ? frame : JSON.stringify(frame),
    );
  }

  reply({ callId }, result = { ok: true, output: 'done' }) {
    this.send({ type: 'result', callId, ...result });
  }

  /** Waits for the nth frame of a type. */
  gets(type, n = 1) {
    return until(() => {
      const frame = this.frames.filter((it) => it.type === type)[n - 1];
      if (!frame && this.closed)
        throw new Error(`The link closed before ${type}: ${JSON.stringify(this.closed)}`);
      return frame;
    });
  }

  closes() {
    return until(() => this.closed);
  }

  leave() {
    this.socket.close(1000);
    return this.closes();
  }
}
