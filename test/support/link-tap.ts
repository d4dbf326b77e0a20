import { createServer, request } from 'node:http';
import { WebSocket, WebSocketServer } from 'ws';
import { listen } from './ports';

/** Stands between a daemon and its server, and can swallow the frames of their link, or cut it. */
export class LinkTap {
  swallows = () => false;
  swallowed = [];
  passed = [];
  isDown = false;
  sockets = new Set();

  static async to({ url }) {
    const tap = new LinkTap();
    const http = createServer((incoming, response) => {
      const { method, headers } = incoming;
      const onward = request(url + incoming.url, { method, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      );
      incoming.pipe(onward.on('error', () => response.destroy()));
    });
    new WebSocketServer({ server: http }).on('connection', (device, { url: path }) => {
      if (tap.isDown) return device.terminate();
      const core = new WebSocket(url.replace('http', 'ws') + path);
      device.pause();
      core.on('open', () => device.resume());
      tap.forward(device, core);
      tap.forward(core, device);
    });
    tap.url = `http://127.0.0.1:${await listen(http)}`;
    return tap;
  }

  forward(from, to) {
    this.sockets.add(from);
    from.on('error', () => undefined);
    from.on('message', (data) => {
      const frame = JSON.parse(data);
      if (this.swallows(frame)) return this.swallowed.push(frame);
      this.passed.push(frame);
      to.send(String(data));
    });
    from.on('close', (code, reason) => {
      this.sockets.delete(from);
      if (code >= 4000) to.close(code, reason);
      else to.terminate();
    });
  }

  cut() {
    for (const socket of this.sockets) socket.terminate();
  }
}
