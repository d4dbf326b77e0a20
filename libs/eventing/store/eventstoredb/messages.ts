// The field numbers are those of the server's streams.proto and shared.proto.
import type { Position } from '../envelope';
import { Message, bytesField, messageField, numberField } from './protobuf';

/** The largest unsigned 64-bit number has this many digits. */
const DIGITS = 20;

/** This is the number of the stream's last event, or null for a stream that does not exist. */
export type Expected = number | null | 'any';

export interface NewRecord {
  readonly id: string;
  readonly type: string;
  /** Text is stored as JSON, and bytes as binary data. */
  readonly data: string | Uint8Array;
  readonly metadata?: object;
}

/** This is an event as the server holds it. It may be another application's. */
export interface LogRecord {
  readonly stream: string;
  /** The server numbers the events of each stream from 0. */
  readonly number: number;
  readonly position: Position;
  readonly type: string;
  readonly data: Buffer;
  readonly metadata: unknown;
}

/** A read goes forwards from its place, or backwards from just before it. */
export type Range = { readonly backwards?: boolean; readonly maxCount?: number } & (
  | { readonly stream: string; readonly from: number | 'end' }
  | { readonly stream?: undefined; readonly from: Position }
);

/** This stands for the end of `$all`. */
export const END: Position = 'end';

const STRUCTURED_IDS = messageField(9, messageField(1));
const NO_FILTER = messageField(8);
const JSON_CONTENT = systemMetadata('content-type', 'application/json');
const BINARY_CONTENT = systemMetadata('content-type', 'application/octet-stream');

/** A deadline would depend on the clocks, so only the server's write timeout applies. */
export function appendRequest(
  correlationId: string,
  stream: string,
  records: readonly NewRecord[],
  expected: Expected,
): Buffer {
  const expectation =
    typeof expected === 'number' ? numberField(2, expected) : messageField(expected ? 4 : 3);
  const isFinal = numberField(4, 1);
  return Buffer.concat([
    uuid(correlationId),
    messageField(2, streamIdentifier(stream), expectation),
    ...records.map(proposedMessage),
    isFinal,
  ]);
}

export function readRequest(range: Range): Buffer {
  const { backwards = false, maxCount = Number.MAX_SAFE_INTEGER } = range;
  const source =
    range.stream === undefined ? allOptions(range.from) : streamOptions(range.stream, range.from);
  const direction = numberField(3, Number(backwards));
  return messageField(1, source, direction, numberField(5, maxCount), NO_FILTER, STRUCTURED_IDS);
}

/** Asks for each event from now on whose type matches, and for few checkpoints. */
export function subscriptionRequest(types: RegExp): Buffer {
  const subscription = messageField(6);
  const [defaultWindow, checkpointInterval] = [messageField(4), numberField(5, 100)];
  const eventType = messageField(2, bytesField(1, types.source));
  const filter = messageField(7, eventType, defaultWindow, checkpointInterval);
  return messageField(1, allOptions(END), subscription, filter, STRUCTURED_IDS);
}

/** A response may hold something else, such as the news that the stream does not exist. */
export function recordIn(readResponse: Buffer): LogRecord | undefined {
  const readEvent = new Message(readResponse).message(1);
  if (!readEvent.has(1)) return undefined;
  const event = readEvent.message(1);
  const type = event.messages(6).find((entry) => entry.text(1) === 'type');
  return {
    stream: event.message(2).text(3),
    number: event.number(3),
    position: digitsOf(event.number(5)) + digitsOf(event.number(4)),
    type: type?.text(2) ?? '',
    data: event.bytes(8),
    metadata: jsonIn(event.text(7)),
  };
}

function proposedMessage({ id, type, data, metadata }: NewRecord): Buffer {
  return messageField(
    3,
    uuid(id),
    systemMetadata('type', type),
    typeof data === 'string' ? JSON_CONTENT : BINARY_CONTENT,
    bytesField(3, metadata ? JSON.stringify(metadata) : ''),
    bytesField(4, data),
  );
}

function systemMetadata(key: string, value: string): Buffer {
  return messageField(2, bytesField(1, key), bytesField(2, value));
}

function streamOptions(stream: string, from: number | 'end'): Buffer {
  const place = from === 'end' ? messageField(4) : numberField(2, from);
  return messageField(1, streamIdentifier(stream), place);
}

function allOptions(from: Position): Buffer {
  if (from === END) return messageField(2, messageField(3));
  const [commit, prepare] = [Number(from.slice(0, DIGITS)), Number(from.slice(DIGITS))];
  return messageField(2, messageField(1, numberField(1, commit), numberField(2, prepare)));
}

function streamIdentifier(stream: string): Buffer {
  return messageField(1, bytesField(3, stream));
}

function uuid(id: string): Buffer {
  return messageField(1, bytesField(2, id));
}

function digitsOf(part: number): string {
  return String(part).padStart(DIGITS, '0');
}

/** Another application's metadata may be anything. */
function jsonIn(text: string): unknown {
  try {
    return text === '' ? undefined : JSON.parse(text);
  } catch {
    return undefined;
  }
}
