// The client's generated classes took a fifth of a node's time, so we code the messages of reads
// and appends ourselves. They need only whole numbers below 2^53, and fields that have a length.

const VARINT = 0;
const LENGTH_DELIMITED = 2;
const EMPTY = Buffer.alloc(0);

export function numberField(field: number, value: number): Buffer {
  return Buffer.from(varints(field * 8 + VARINT, value));
}

export function bytesField(field: number, value: string | Uint8Array): Buffer {
  const length = Buffer.byteLength(value);
  const encoded = withHead(field, length);
  if (typeof value === 'string') encoded.write(value, encoded.length - length);
  else encoded.set(value, encoded.length - length);
  return encoded;
}

export function messageField(field: number, ...fields: Buffer[]): Buffer {
  let left = fields.reduce((sum, { length }) => sum + length, 0);
  const encoded = withHead(field, left);
  for (const part of fields) {
    encoded.set(part, encoded.length - left);
    left -= part.length;
  }
  return encoded;
}

/** The caller fills the last `length` bytes. */
function withHead(field: number, length: number): Buffer {
  const head = varints(field * 8 + LENGTH_DELIMITED, length);
  const encoded = Buffer.allocUnsafe(head.length + length);
  encoded.set(head);
  return encoded;
}

function varints(...values: number[]): number[] {
  const bytes = [];
  for (let value of values) {
    for (; value >= 128; value = Math.floor(value / 128)) bytes.push(128 + (value % 128));
    bytes.push(value);
  }
  return bytes;
}

/** Gives the fields of a message by their numbers. A field that is absent has its default value. */
export class Message {
  private readonly numbers: number[] = [];
  private readonly contents: Buffer[][] = [];
  private at = 0;

  constructor(private readonly encoded: Buffer) {
    while (this.at < encoded.length) {
      const tag = this.nextVarint();
      const [field, kind] = [tag >> 3, tag & 7];
      if (kind === VARINT) this.numbers[field] = this.nextVarint();
      else if (kind === LENGTH_DELIMITED) (this.contents[field] ??= []).push(this.nextContent());
      else throw new RangeError(`The field ${field} has the unexpected wire type ${kind}.`);
    }
  }

  has(field: number): boolean {
    return field in this.numbers || field in this.contents;
  }

  number(field: number): number {
    return this.numbers[field] ?? 0;
  }

  bytes(field: number): Buffer {
    return this.contents[field]?.at(-1) ?? EMPTY;
  }

  text(field: number): string {
    return this.bytes(field).toString();
  }

  message(field: number): Message {
    return new Message(this.bytes(field));
  }

  messages(field: number): Message[] {
    return this.contents[field]?.map((content) => new Message(content)) ?? [];
  }

  private nextVarint(): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.encoded.readUInt8(this.at++);
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  private nextContent(): Buffer {
    const length = this.nextVarint();
    return this.encoded.subarray(this.at, (this.at += length));
  }
}
