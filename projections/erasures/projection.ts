import { erasures } from '#libs/audit';
import { Table, insert, remove, type Identified, type Projection } from '#libs/eventing';
import { sessionDeletedBy } from '#libs/sessions';

/** A row for each session that has its tombstone, and may still have its content. */
export const erasuresTable = new Table<Identified>('erasures', { id: 'text' });

export const erasuresProjection: Projection<Identified> = {
  table: erasuresTable,
  version: 1,
  changeFor(envelope) {
    const id = sessionDeletedBy(envelope);
    if (id !== undefined) return insert({ id });
    const finished = erasures.events.read(envelope);
    return finished && remove(finished.data.sessionId);
  },
};
