import {
  NotFound,
  SESSION_STREAM,
  ownTimeZone,
  type RunStatus,
  type SessionEvent,
} from '#libs/contracts';
import { endingOf, evolveSession, type Run, type Session } from '#libs/engine';
import { Catalogue, Streams, type Aggregate, type ChainedEvent } from '#libs/eventing';
import { checkedId, sharedDeviceOf, type Grant } from '#libs/identity';

export const sessionEvents = new Catalogue<SessionEvent>(SESSION_STREAM);

export function endingsIn(stored: readonly ChainedEvent[]): { runId: string; status: RunStatus }[] {
  return stored.flatMap((event) => endingOf(sessionEvents.read(event)) ?? []);
}

export const sessions: Aggregate<Session, SessionEvent> = {
  category: 'session',
  foldVersion: 10,
  events: sessionEvents,
  evolve: evolveSession,
};

export function sessionOf(
  principalId: string,
  session: Session | undefined,
  what = 'session',
): Session {
  if (session?.principalId !== principalId) throw new NotFound(what);
  return session;
}

export async function loadSession(
  streams: Streams,
  principalId: string,
  id: string,
): Promise<Session> {
  return sessionOf(principalId, (await streams.load(sessions, checkedId(id, 'session'))).state);
}

/** A shared device sees only the sessions that were opened on it. */
export function isVisibleTo(viewer: Grant, session: Session | undefined): boolean {
  if (session?.principalId !== viewer.credential.principalId) return false;
  const deviceId = sharedDeviceOf(viewer);
  return deviceId === undefined || deviceId === session.sharedDeviceId;
}

export function sessionIdOf({ stream }: { readonly stream: string }): string {
  return stream.slice(`${sessions.category}-`.length);
}

export function sessionDeletedBy(event: ChainedEvent): string | undefined {
  return event.type === 'session.deleted' ? sessionIdOf(event) : undefined;
}

/** Returns the person's time zone, or this node's if their client has named none. */
export function timeZoneOf({ timeZone }: Run): string {
  return timeZone ?? ownTimeZone() ?? 'UTC';
}
