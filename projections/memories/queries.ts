import { MemoryView } from '#libs/contracts';
import type { PageRequest } from '#libs/eventing';
import { ListRows } from '../row-queries';
import { memoriesTable } from './projection';

export class ListMemories extends ListRows<MemoryView> {
  constructor(principalId: string, page: PageRequest) {
    super(page, 'newest first', {
      tables: [memoriesTable],
      text: `select position, ${memoriesTable.fieldsOf(MemoryView)}
             from throughline.memories
             where principal_id = $1`,
      values: [principalId],
    });
  }
}
