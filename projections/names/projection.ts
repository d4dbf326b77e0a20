import type { Name, NameKind } from '#libs/contracts';
import { Table, insert, update, type Change, type Envelope, type Projection } from '#libs/eventing';
import { artifacts } from '#libs/features/artifacts';
import { memories } from '#libs/features/memory';
import { schedules } from '#libs/features/schedules';
import { devices, principals, senders } from '#libs/identity';
import { termsOf } from '#libs/platform/text';
import { sessionEvents, sessionIdOf } from '#libs/sessions';
import { streamErasedBy } from '../event-index/projection';
import { titleFrom, titleOf } from '../sessions/projection';

/** Each thing that an auditor meets by its id has a row, whichever principal it belongs to. */
interface NameRow extends Name {
  stream: string;
  position: string;
  /** A space stands before each term of the name. */
  terms: string;
}

export const namesTable = new Table<NameRow>(
  'names',
  {
    id: 'text',
    kind: 'text',
    stream: 'text',
    position: 'text',
    name: 'json',
    terms: 'text',
    revoked: 'boolean',
  },
  ['(stream)', '(kind, position)'],
);

const CATALOGUES = [principals, devices, senders, memories, schedules, artifacts].map(
  ({ events }) => events,
);

export const namesProjection: Projection<NameRow> = {
  table: namesTable,
  version: 1,
  erasure: { field: 'stream', valueFor: streamErasedBy },
  changeFor(envelope) {
    const named = (kind: NameKind, id: string, name: string): Change<NameRow> =>
      insert(rowOf(envelope, kind, id, name));
    const event =
      sessionEvents.read(envelope) ??
      CATALOGUES.map((events) => events.read(envelope)).find((it) => it !== undefined);
    switch (event?.type) {
      case 'principal.created':
        return named('principal', event.data.principalId, event.data.name);
      case 'principal.key_issued':
        return named('key', event.data.keyId, event.data.name);
      case 'device.registered':
        return named('device', event.data.deviceId, event.data.name);
      case 'sender.paired': {
        // Senders choose their own names, so the channel's id of the sender stands beside it.
        const { id, name } = event.data.sender;
        return named('pairing', event.data.pairingId, name ? `${name} (${id})` : id);
      }
      case 'principal.key_revoked':
        return update<NameRow>(event.data.keyId, { revoked: true });
      case 'device.revoked':
        return update<NameRow>(event.data.deviceId, { revoked: true });
      case 'sender.unpaired':
        return update<NameRow>(event.data.pairingId, { revoked: true });
      case 'session.opened': {
        const { sessionId, title } = event.data;
        return title === null ? undefined : named('session', sessionId, title);
      }
      case 'session.changed': {
        const { title } = event.data;
        return title === undefined ? undefined : named('session', sessionIdOf(event), title);
      }
      case 'message.added': {
        const id = sessionIdOf(event);
        const first = (): NameRow => rowOf(envelope, 'session', id, titleOf(event.data));
        return { group: id, apply: ([row]) => [row ?? first()] };
      }
      case 'memory.stored':
        return named('memory', event.data.memoryId, event.data.title ?? titleFrom(event.data.text));
      case 'schedule.created':
        return named('schedule', event.data.scheduleId, event.data.title);
      case 'artifact.stored':
        return named('artifact', event.data.artifactId, event.data.name);
      default:
        return undefined;
    }
  },
};

function rowOf({ stream, position }: Envelope, kind: NameKind, id: string, name: string): NameRow {
  return {
    id,
    kind,
    stream,
    position,
    name,
    terms: ['', ...termsOf(name)].join(' '),
    revoked: false,
  };
}
