import type { WebSocket } from 'ws';

/** Pings, and drops a link that has said nothing by the time of the next ping. Both ends do this. */
export function dropWhenSilent(socket: WebSocket, pingMs: number): void {
  let heard = true;
  const hear = (): void => {
    heard = true;
  };
  const pinger = setInterval(() => {
    if (heard) socket.ping();
    else socket.terminate();
    heard = false;
  }, pingMs);
  socket.on('pong', hear).on('message', hear);
  socket.on('close', () => {
    clearInterval(pinger);
  });
}
