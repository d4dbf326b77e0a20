import type { SessionEvent } from '#libs/contracts';

/** Returns the memories that a session has written, been given or inherited with this event. */
export function memoriesQuotedIn({ type, data }: SessionEvent): readonly string[] {
  if (type === 'session.opened') return data.fork?.memoryIds ?? [];
  if (type === 'run.recalled') return data.memories.map(({ id }) => id);
  return type === 'tool.settled' ? (data.memoryIds ?? []) : [];
}
