import { Readable } from 'node:stream';
import type { Schemas } from '#libs/client';
import { isEntry } from '#libs/engine';
import { oneLine, shortened } from '../terminal';
import { described, quotedName, type Names } from './names';

const VALUE_LENGTH = 60;
const FACTS_LENGTH = 240;

/** Up to this many lines wait while their names are fetched, and share the next request. */
const LINES_AHEAD = 10_000;

/** These fields repeat the stream's name or mean nothing to a reader. `--json` still prints them. */
const NOISE =
  /^(runId|sessionId|principalId|messageId|approvalId|questionId|toolSetId|linkId|nodeId|origin|layers|grants|idempotency|traceparent|signature|key|nextKey|.*(Digest|Hash|Fingerprint))$/;

/** A line holds only what is printed of an event, so that many of them take little memory. */
interface Line extends Pick<Schemas['Envelope'], 'at' | 'stream' | 'revision' | 'type' | 'actor'> {
  readonly facts: readonly (readonly [field: string, value: string])[];
}

export async function* timelineOf(
  events: AsyncIterable<Schemas['StoredEvent']>,
  names: Names,
): AsyncIterable<string> {
  const lines = (async function* () {
    for await (const event of events) yield lineOf(event);
  })();
  const ahead = Readable.from(lines, { highWaterMark: LINES_AHEAD });
  for await (const first of ahead) {
    const batch = [first as Line];
    while (ahead.readableLength > 0) batch.push(ahead.read() as Line);
    await names.learn(batch.flatMap(idsIn));
    for (const line of batch) yield textOf(line, names);
  }
}

function lineOf(event: Schemas['StoredEvent']): Line {
  const { at, stream, revision, type, actor, data } = event;
  const summary = event.type === 'trail.entry_received' ? summaryOf(event.data.entry) : undefined;
  const facts = Object.entries(summary ?? data).flatMap(([name, value]) =>
    value === null || NOISE.test(name) || (name === 'deviceId' && stream.startsWith('device-'))
      ? []
      : [[name, brief(name, value)] as const],
  );
  return { at, stream, revision, type, actor, facts };
}

function idsIn({ stream, actor, facts }: Line): unknown[] {
  return [idOfStream(stream), actor?.id, ...facts.map(([, value]) => value)];
}

function idOfStream(stream: string): string {
  return stream.slice(stream.indexOf('-') + 1);
}

function textOf({ at, stream, revision, type, actor, facts }: Line, names: Names): string {
  const title = names.of(idOfStream(stream));
  const place = `${stream}@${revision}${title === null ? '' : ` ${quotedName(shortened(title, 24))}`}`;
  const by =
    actor && actor.kind !== 'worker'
      ? `by ${described({ name: names.of(actor.id), ...actor })} `
      : '';
  const rest = facts
    .filter(([field, value]) => !PARTIES.test(field) || value !== actor?.id)
    .map(([field, value]) => `${field}=${names.beside(value)}`)
    .join(' ');
  return oneLine(
    `${at}  ${place.padEnd(63)}  ${type.padEnd(22)}  ${by}${shortened(rest, FACTS_LENGTH)}`,
  ).trimEnd();
}

function summaryOf(entry: unknown): object | undefined {
  if (!isEntry(entry)) return undefined;
  const facts = entry.events
    .flatMap((event) => Object.entries(event.data))
    .filter(([name]) => /^(tool|verdict|status|outcome|content)$/.test(name));
  return {
    seq: entry.seq,
    at: entry.at,
    events: entry.events.map((event) => event.type).join('/'),
    ...Object.fromEntries(facts),
  };
}

/** These fields hold a credential or a device, of which a reader needs only the id. */
const PARTIES = /^(by|creator|device|issuer|requestedBy|submitter)$/;

function brief(name: string, value: unknown): string {
  if (PARTIES.test(name) && value instanceof Object && 'id' in value) return brief('', value.id);
  if (Array.isArray(value) && value.some((item) => typeof item === 'object'))
    return `(${value.length})`;
  const isWord = typeof value === 'string' && /^[\w.:/-]+$/.test(value);
  return shortened(isWord ? value : JSON.stringify(value), VALUE_LENGTH);
}
