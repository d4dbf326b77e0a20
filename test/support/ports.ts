import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { cleanUp } from './cleanup';

// Below the range from which the kernel hands out ports, and apart from the other jest workers, so
// that nothing takes a port while its server restarts.
let nextPort =
  20_000 + (Number(process.env.JEST_WORKER_ID) % 6) * 2000 + Math.floor(Math.random() * 1500);

export async function freePort() {
  for (;;) {
    const port = nextPort++;
    const probe = createServer();
    try {
      await once(probe.listen(port, '127.0.0.1'), 'listening');
      await once(probe.close(), 'close');
      return port;
    } catch {
      continue;
    }
  }
}

/** Listens on loopback until the test ends, and answers the port. */
export async function listen(server) {
  const sockets = new Set();
  server.on('connection', (socket) =>
    sockets.add(socket.on('close', () => sockets.delete(socket))),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUp.add(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
    return once(server, 'close');
  });
  return server.address().port;
}

/** A TCP relay in front of one of our servers, whose connections a test can cut, freeze or deafen. */
export class Relay {
  /** `up`, `down` (connections are reset), `frozen` (nothing passes) or `deaf` (no answer passes). */
  state = 'up';
  sockets = new Set();

  static async to(target) {
    const relay = new this();
    const url = new URL(target);
    const { hostname, port } = url;
    url.port = String(
      await listen(createServer((client) => relay.join(client, connect(Number(port), hostname)))),
    );
    url.hostname = '127.0.0.1';
    relay.url = url.href.replace(/\/$/, '');
    return relay;
  }

  join(client, server) {
    // Once a connection has lost bytes it cannot go on, even if the relay is up again.
    let broken = false;
    for (const [from, to] of [
      [client, server],
      [server, client],
    ]) {
      this.sockets.add(from.setNoDelay());
      from.on('data', (bytes) => {
        const passes = this.state === 'deaf' ? from === client : this.state === 'up' && !broken;
        if (passes) to.write(bytes);
        else broken = true;
      });
      from.on('error', () => undefined);
      from.on('close', () => this.sockets.delete(from) && to.end());
    }
    if (this.state === 'down') this.cut();
  }

  cut() {
    for (const socket of this.sockets) socket.destroy();
  }

  set(state, { cut = state === 'up' || state === 'down' } = {}) {
    this.state = state;
    if (cut) this.cut();
  }
}
