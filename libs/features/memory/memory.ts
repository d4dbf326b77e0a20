import { z } from 'zod';
import {
  Conflict,
  Invalid,
  MAX_MEMORY_LENGTH,
  MemoryView,
  NotFound,
  Origin,
  declareStream,
  event,
  id,
  type DataOf,
  type EventOf,
} from '#libs/contracts';
import { Catalogue, type Aggregate } from '#libs/eventing';

const MEMORY_STREAM = declareStream(
  'memory-<id>',
  'Each memory has a stream of its own, so that it can be erased alone.',
  {
    'memory.stored': event('A note or a document was stored.', {
      memoryId: id,
      ...MemoryView.pick({ title: true, trust: true, origin: true, sessionId: true }).shape,
      text: z.string(),
      extractedFrom: MemoryView.shape.extractedFrom.unwrap().optional(),
    }),
    'memory.deleted': event('This is the tombstone.', { memoryId: id, origin: Origin }),
  },
);

export type MemoryEvent = EventOf<typeof MEMORY_STREAM>;
export type Content = DataOf<MemoryEvent, 'memory.stored'>;

interface Memory extends MemoryView {
  readonly principalId: string | null;
}

export const memories: Aggregate<Memory, MemoryEvent> = {
  category: 'memory',
  foldVersion: 2,
  events: new Catalogue(MEMORY_STREAM),
  evolve: (_, event) =>
    event.type === 'memory.stored'
      ? { ...viewOfMemory(event), principalId: event.principalId }
      : undefined,
};

export function viewOfMemory({ data, at }: { data: Content; at: string }): MemoryView {
  const { memoryId: id, title, text, extractedFrom = null, trust, origin, sessionId } = data;
  const kind = title === null ? 'note' : 'document';
  const { length } = text;
  return { id, kind, title, text, length, extractedFrom, trust, origin, sessionId, storedAt: at };
}

export function memoryOf(principalId: string, memory: Memory | undefined): MemoryView {
  if (memory?.principalId !== principalId) throw new NotFound('memory');
  const { principalId: _, ...view } = memory;
  return view;
}

/** A repeat changes nothing, and does not bring back what was forgotten since. */
export function storeMemory(
  memory: Memory | undefined,
  revision: number,
  content: Content,
): MemoryEvent[] {
  const { title, text, trust } = content;
  if (text.trim() === '') throw new Invalid('text must not be blank.');
  if (title?.trim() === '') throw new Invalid('title must not be blank.');
  if (title === null && text.length > MAX_MEMORY_LENGTH) {
    throw new Invalid(
      `text has over ${MAX_MEMORY_LENGTH} characters. Give it a title, to add it as a document.`,
    );
  }
  if (revision === 0) return [{ type: 'memory.stored', data: content }];
  if (!memory || (memory.title === title && memory.text === text && memory.trust === trust))
    return [];
  throw new Conflict('idempotency_key_reused', 'This key was used for another memory.');
}
