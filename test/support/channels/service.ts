import { until } from '../until';

let people = 1000;

/**
 * What the contract needs of a chat service. One of these takes the product's real client library:
 *
 * - `config`: its section of `surfaces`.
 * - `deliver(letter)`: hands over a message or a pressed button, and waits until it is confirmed.
 *   The same letter again is a repeat.
 * - `drop()`: cuts its connections.
 * - `assertIsText(message)`: checks what would make a mention, a hidden link or a preview of it.
 * - `boldIn(message)`: lists what it shows in bold.
 */
export class Service {
  /** As `{to, text, buttons, files, raw}`, where `to` is a person's id or a room's. */
  sent = [];
  /** Gives 'throttled', 'broken' or 'blocked' for a message that is to be refused. */
  refuses = () => undefined;
  serial = 0;

  person() {
    return new Person(this, this.idFor((people += 1)));
  }

  /** A group, or a thread in one. */
  room(thread = undefined) {
    return new Reader(this, `${this.groupIdFor((people += 1))}${thread ? ` ${thread}` : ''}`);
  }

  accept(message) {
    const refusal = this.refuses(message);
    if (!refusal) this.sent.push(message);
    return refusal;
  }
}

/** Returns each part of a multipart form by its field, with its file name if it has one. */
export function partsOfForm({ headers }, body) {
  const [, boundary] = /boundary=(.+)/.exec(headers['content-type']);
  const parts = body.toString('latin1').split(`--${boundary}`).slice(1, -1);
  return Object.fromEntries(
    parts.map((part) => {
      const [head] = part.split('\r\n\r\n', 1);
      const data = Buffer.from(part.slice(head.length + 4, -2), 'latin1');
      const name = /filename="?([^"\r]+)/.exec(head)?.[1];
      return [/ ?name="(.+?)"/.exec(head)[1], { name, data }];
    }),
  );
}

class Reader {
  read = 0;

  constructor(
    readonly service,
    readonly id,
  ) {}

  get messages() {
    return this.service.sent.filter(({ to }) => to === this.id);
  }

  /** The next message must match. */
  async reads(pattern = /[^]/) {
    const message = await until(
      () => this.messages[this.read],
      () =>
        `${pattern} after ${JSON.stringify(this.messages.map(({ text }) => text.slice(0, 60)))}`,
    );
    this.read += 1;
    expect(message.text).toMatch(pattern);
    return message;
  }
}

class Person extends Reader {
  /** `more` may hold `room`, `files`, `press`, `inReplyTo`, `edits` or `sentAt`, in seconds. Answers the letter. */
  async writes(text, more = {}) {
    const letter = { serial: (this.service.serial += 1), from: this.id, text, ...more };
    await this.service.deliver(letter);
    return letter;
  }

  async asks(text, pattern, more = {}) {
    await this.writes(text, more);
    return (more.room ?? this).reads(pattern);
  }

  /** Shows that nothing else has come: replies keep their order. */
  hasNoNews(more = {}) {
    return this.asks('/help', /^Write to me as/, more);
  }

  /** By its button, or where there is none by replying to it. */
  decides(message, decision) {
    const command = message.buttons?.find((it) => it.startsWith(`/${decision}`));
    return command
      ? this.writes(command, { press: message })
      : this.writes(`/${decision}`, { inReplyTo: message });
  }
}
