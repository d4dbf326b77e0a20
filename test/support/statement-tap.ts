import { Relay } from './ports';

/** Stands in front of a PostgreSQL without TLS, and notes each statement and its answer's size. */
export class StatementTap extends Relay {
  statements = [];

  join(client, server) {
    super.join(client, server);
    let unread = Buffer.alloc(0);
    let latest = { bytes: 0 };
    server.on('data', (bytes) => (latest.bytes += bytes.length));
    client.on('data', (bytes) => {
      unread = Buffer.concat([unread, bytes]);
      for (let message; (message = firstMessageIn(unread)); unread = unread.subarray(message.end)) {
        const [first, second] = message.body.toString().split('\0');
        const text = { Q: first, P: second }[message.type];
        if (text) this.statements.push((latest = { text, bytes: 0, connection: client }));
      }
    });
  }

  /** Returns the statements that were sent during the work. */
  async during(work) {
    const before = this.statements.length;
    await work();
    return this.statements.slice(before);
  }
}

/** A message has a type and then its length. Only those that begin a connection have no type. */
function firstMessageIn(bytes) {
  const start = bytes[0] === 0 ? 0 : 1;
  if (bytes.length < start + 4) return undefined;
  const end = start + bytes.readInt32BE(start);
  const type = bytes.toString('latin1', 0, start);
  return end <= bytes.length ? { type, body: bytes.subarray(start + 4, end), end } : undefined;
}
