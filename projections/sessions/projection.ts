import type { Message, SessionEvent, SessionView } from '#libs/contracts';
import { Table, insert, update, type Projection } from '#libs/eventing';
import { sessionDeletedBy, sessionEvents, sessionIdOf } from '#libs/sessions';

export { messageWordsProjection } from './message-words';

const TITLE_LENGTH = 80;

interface SessionRow extends Omit<SessionView, 'match'> {
  principalId: string;
  position: string;
  sharedDeviceId: string | null;
  /** This is the position of the latest message, or else of the session's opening. */
  spokenPosition: string;
  /** The session has a message that it did not inherit. */
  hasSpoken: boolean;
}

export const sessionsTable = new Table<SessionRow>(
  'sessions',
  {
    id: 'text',
    principalId: 'text',
    position: 'text',
    spokenPosition: 'text',
    hasSpoken: 'boolean',
    familyId: 'text',
    forkedFrom: 'json',
    archived: 'boolean',
    title: 'json',
    agent: 'text',
    agentVersion: 'integer',
    mode: 'text',
    onDeviceOffline: 'text',
    parentRunId: 'text',
    shared: 'boolean',
    sharedDeviceId: 'text',
    via: 'json',
    activeRunId: 'text',
    tainted: 'boolean',
    taint: 'json',
    openedAt: 'text',
    lastActivityAt: 'text',
    lastMessageAt: 'text',
    revision: 'integer',
  },
  [
    '(principal_id, position) where via is null',
    '(principal_id, position) where via is not null',
    '(principal_id, spoken_position) where via is null',
    '(family_id)',
    '(shared_device_id) where shared_device_id is not null',
  ],
);

export const sessionsProjection: Projection<SessionRow> = {
  table: sessionsTable,
  version: 7,
  erasure: { field: 'id', valueFor: sessionDeletedBy },
  changeFor(envelope) {
    const event = sessionEvents.read(envelope);
    if (!event) return undefined;
    const { at: lastActivityAt, revision } = event;
    if (event.type !== 'session.opened') {
      return update<SessionRow>(sessionIdOf(event), (row) => ({
        lastActivityAt,
        revision,
        ...changesTo(row, event),
      }));
    }
    const { sessionId: id, agent, fork, ...opening } = event.data;
    return insert<SessionRow>({
      id,
      ...opening,
      position: event.position,
      spokenPosition: event.position,
      hasSpoken: false,
      familyId: fork?.familyId ?? id,
      forkedFrom: fork ? { sessionId: fork.sessionId, revision: fork.revision } : null,
      archived: false,
      agent: agent.name,
      agentVersion: agent.version,
      parentRunId: opening.parentRunId ?? null,
      shared: opening.shared ?? false,
      sharedDeviceId: opening.sharedDeviceId ?? null,
      via: opening.origin.via ?? null,
      activeRunId: null,
      tainted: false,
      taint: null,
      openedAt: event.at,
      lastActivityAt,
      lastMessageAt: null,
      revision,
    });
  },
};

function changesTo(
  row: SessionRow,
  { type, data, position, at }: SessionEvent & { position: string; at: string },
): Partial<SessionRow> {
  switch (type) {
    case 'message.added': {
      const title = row.title ?? titleOf(data);
      if ('inherited' in data) return { title };
      const archived = row.archived && data.role === 'assistant';
      return { title, archived, hasSpoken: true, spokenPosition: position, lastMessageAt: at };
    }
    case 'session.changed': {
      const { origin: _, ...changes } = data;
      return changes;
    }
    case 'session.tainted':
      return { tainted: true, taint: data };
    case 'run.queued':
      return { activeRunId: data.runId };
    case 'run.completed':
    case 'run.failed':
    case 'run.cancelled':
      return { activeRunId: null };
    default:
      return {};
  }
}

/** Until a session is given a title, it goes by its first message, or by that message's file. */
export function titleOf({ content, attachments }: Message): string {
  return titleFrom(content.trim() === '' ? (attachments?.[0]?.name ?? '') : content);
}

export function titleFrom(content: string): string {
  return new RegExp(`^.{0,${TITLE_LENGTH}}`, 'u').exec(content.trimStart())?.[0] ?? '';
}
