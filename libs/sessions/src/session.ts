import type { ChainedEvent, Recorded } from '#libs/event-store';
import { NotFound, withinMinute, type Aggregate } from '#libs/eventing';
import { sessionEvents, type Idempotency, type Opening, type SessionEvent } from './events';
import { isFinished, type Run } from './run';
import { evolveRun } from './run-fold';

export const REMEMBERED_SUBMISSIONS = 256;

/** Holds no content and no finished run, so its size does not grow with the conversation. */
export interface Session extends Pick<
  Opening,
  'principalId' | 'agent' | 'mode' | 'onDeviceOffline' | 'toolSetId' | 'requestDigest' | 'shared'
> {
  readonly id: string;
  readonly openingToolSetId: string;
  /** When its tools were refreshed, within a minute before the last time. */
  readonly refreshes: readonly string[];
  readonly tainted: boolean;
  /** The revision of its latest compaction. */
  readonly compactedAt?: number;
  readonly run: Run | null;
  readonly submissions: readonly (Idempotency & { readonly runId: string })[];
}

export const sessions: Aggregate<Session, SessionEvent> = {
  category: 'session',
  foldVersion: 3,
  events: sessionEvents,
  evolve,
};

function evolve(session: Session | undefined, event: Recorded<SessionEvent>): Session | undefined {
  if (event.type === 'session.opened') {
    const { sessionId: id, title: _title, origin: _origin, ...settings } = event.data;
    const pin = { openingToolSetId: settings.toolSetId, refreshes: [] };
    return { id, ...settings, ...pin, tainted: false, run: null, submissions: [] };
  }
  if (!session || event.type === 'session.deleted') return undefined;
  if (event.type === 'session.tainted') return { ...session, tainted: true };
  if (event.type === 'session.compacted') return { ...session, compactedAt: event.revision };
  if (event.type === 'session.tools_refreshed') {
    const refreshes = [...withinMinute(session.refreshes, new Date(event.at)), event.at];
    return { ...session, toolSetId: event.data.toolSetId, refreshes };
  }

  const run = evolveRun(session.run, event);
  const submissions =
    event.type === 'run.queued' && event.data.idempotency
      ? [...session.submissions, { ...event.data.idempotency, runId: event.data.runId }]
      : session.submissions;
  return {
    ...session,
    run: run && !isFinished(run) ? run : null,
    submissions: submissions.slice(-REMEMBERED_SUBMISSIONS),
  };
}

export function sessionOf(
  principalId: string,
  session: Session | undefined,
  what = 'session',
): Session {
  if (session?.principalId !== principalId) throw new NotFound(what);
  return session;
}

/** The session whose stream this is. */
export function sessionIdOf({ stream }: { readonly stream: string }): string {
  return stream.slice(`${sessions.category}-`.length);
}

/** The session's id, if the event is its tombstone. */
export function sessionDeletedBy(event: ChainedEvent): string | undefined {
  return event.type === 'session.deleted' ? sessionIdOf(event) : undefined;
}
