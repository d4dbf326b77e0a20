import type { Schemas } from '#libs/client';
import { SESSION_STREAM, type SessionEvent } from '#libs/contracts';
import { Catalogue } from '#libs/eventing/projections/pure';

/** These versions have another shape than their successors, and a projection never sees them. */
interface Superseded {
  readonly type: 'device.revoked' | 'principal.key_revoked';
  readonly schemaVersion: 1;
}

/** An event of any stream, in its current version. Checking its `type` narrows its `data`. */
export type Event = Exclude<Schemas['StoredEvent'], Superseded>;

export type EventOfType<Type extends Event['type']> = Extract<Event, { type: Type }>;

/** Its `read` returns an event of a session's stream, and undefined for any other. */
export const sessionEvents = new Catalogue<SessionEvent>(SESSION_STREAM);

/** Returns the id of the session whose stream holds the event. */
export function sessionIdOf({ stream }: { readonly stream: string }): string {
  return stream.slice(stream.indexOf('-') + 1);
}

/** If the event is a session's tombstone, this returns the session's id. */
export function sessionDeletedBy(event: Pick<Event, 'type' | 'stream'>): string | undefined {
  return event.type === 'session.deleted' ? sessionIdOf(event) : undefined;
}
