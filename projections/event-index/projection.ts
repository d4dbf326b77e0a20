import { isTombstone } from '#libs/contracts/seals';
import { Table, insert, type Envelope, type Projection } from '#libs/eventing';
import { facetsOf, nameOrNull, type Facets } from '#libs/features/audit';
import { TOOL_ENDING, TOOL_INDEXES } from '../conditions';

/** Each event has a row, whose id is its position. The row holds none of the event's content. */
interface EventRow extends Facets {
  id: string;
  stream: string;
  revision: number;
  type: string;
  /** This counts milliseconds since 1970. */
  at: number;
  principalId: string | null;
  /** An agent wrote the event outside its session, by this call. */
  callId: string | null;
}

export const eventIndexTable = new Table<EventRow>(
  'event_index',
  {
    id: 'text',
    stream: 'text',
    revision: 'integer',
    type: 'text',
    at: 'float8',
    principalId: 'text',
    actorId: 'text',
    deviceId: 'text',
    tool: 'text',
    callId: 'text',
  },
  [
    '(stream)',
    '(type)',
    '(at)',
    '(principal_id)',
    '(actor_id) where actor_id is not null',
    '(device_id) where device_id is not null',
    '(call_id) where call_id is not null',
    ...TOOL_INDEXES,
  ],
  [TOOL_ENDING],
);

export function streamErasedBy(envelope: Envelope): string | undefined {
  return isTombstone(envelope) ? envelope.stream : undefined;
}

export const eventIndexProjection: Projection<EventRow> = {
  table: eventIndexTable,
  version: 1,
  erasure: { field: 'stream', valueFor: streamErasedBy },
  changeFor(envelope) {
    const { position: id, stream, revision, type, principalId, actor, causationId } = envelope;
    const at = Date.parse(envelope.at);
    const callId = actor?.kind === 'agent' ? nameOrNull(causationId) : null;
    const facets = facetsOf(envelope);
    return insert<EventRow>({ id, stream, revision, type, at, principalId, callId, ...facets });
  },
};
