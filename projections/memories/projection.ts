import type { MemoryView } from '#libs/contracts';
import { Table, insert, remove, type Projection } from '#libs/eventing';
import { memories, viewOfMemory } from '#libs/features/memory';

const BEGINNING_LENGTH = 300;

interface MemoryRow extends MemoryView {
  principalId: string | null;
  position: string;
}

export const memoriesTable = new Table<MemoryRow>(
  'memories',
  {
    id: 'text',
    principalId: 'text',
    position: 'text',
    kind: 'text',
    title: 'json',
    text: 'json',
    length: 'integer',
    extractedFrom: 'text',
    trust: 'text',
    origin: 'json',
    sessionId: 'text',
    storedAt: 'text',
  },
  ['(principal_id, position)'],
);

export const memoriesProjection: Projection<MemoryRow> = {
  table: memoriesTable,
  version: 2,
  changeFor(envelope) {
    const event = memories.events.read(envelope);
    if (event?.type !== 'memory.stored') return event && remove<MemoryRow>(event.data.memoryId);
    const { principalId, position } = event;
    const view = viewOfMemory(event);
    const text = view.kind === 'note' ? view.text : view.text.slice(0, BEGINNING_LENGTH);
    return insert<MemoryRow>({ ...view, text, principalId, position });
  },
};
