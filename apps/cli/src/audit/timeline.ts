import type { Schemas } from '#libs/client';
import { isEntry } from '#libs/engine';
import { oneLine, shortened } from '../terminal';

const VALUE_LENGTH = 60;
const FACTS_LENGTH = 200;

/** These fields repeat the stream's name or mean nothing to a reader. `--json` still prints them. */
const NOISE =
  /^(runId|sessionId|principalId|messageId|toolSetId|linkId|nodeId|origin|layers|grants|idempotency|traceparent|signature|key|nextKey|.*(Digest|Hash|Fingerprint))$/;

export function lineOf(event: Schemas['StoredEvent']): string {
  const { at, stream, revision, type, actor, data } = event;
  const summary = event.type === 'trail.entry_received' ? summaryOf(event.data.entry) : undefined;
  const by = actor && actor.kind !== 'worker' ? `by ${actor.kind} ${actor.id} ` : '';
  const facts = Object.entries(summary ?? data).flatMap(([name, value]) =>
    value === null || NOISE.test(name) || (name === 'deviceId' && stream.startsWith('device-'))
      ? []
      : `${name}=${brief(value)}`,
  );
  return oneLine(
    `${at}  ${`${stream}@${revision}`.padEnd(38)}  ${type.padEnd(22)}  ${by}${shortened(facts.join(' '), FACTS_LENGTH)}`,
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

function brief(value: unknown): string {
  if (Array.isArray(value) && value.some((item) => typeof item === 'object'))
    return `(${value.length})`;
  const isWord = typeof value === 'string' && /^[\w.:/-]+$/.test(value);
  return shortened(isWord ? value : JSON.stringify(value), VALUE_LENGTH);
}
