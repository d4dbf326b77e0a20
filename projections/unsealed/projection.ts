import { Table, type Change, type Projection } from '#libs/eventing';
import { seals } from '#libs/features/audit';

/** A stream has a row while it has events that are not sealed. */
interface UnsealedRow {
  id: string;
  /** This is the oldest unsealed event's position, so that a busy stream keeps its turn. */
  position: string;
  principalId: string | null;
  revision: number;
  hash: string;
}

export const unsealedTable = new Table<UnsealedRow>(
  'unsealed',
  { id: 'text', position: 'text', principalId: 'text', revision: 'integer', hash: 'text' },
  ['(position, id)'],
);

export const unsealedProjection: Projection<UnsealedRow> = {
  table: unsealedTable,
  version: 1,
  changeFor(envelope) {
    const seal = seals.events.read(envelope);
    if (seal) {
      return seal.data.heads.map((head): Change<UnsealedRow> => ({
        group: head.stream,
        apply: (rows) =>
          rows.flatMap((row) =>
            row.revision > head.revision ? { ...row, position: seal.position } : [],
          ),
      }));
    }
    const { stream: id, position, principalId, revision, hash } = envelope;
    return {
      group: id,
      apply: ([row]) => [{ id, position: row?.position ?? position, principalId, revision, hash }],
    };
  },
};
