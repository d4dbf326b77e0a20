import { ScopesView, type Scope } from '#libs/contracts';
import type { PageRequest } from '#libs/eventing';
import { ListRows } from '../row-queries';
import { scopesTable } from './projection';

/** A `principalId` of null selects every principal. */
export class ListScopes extends ListRows<ScopesView> {
  constructor(principalId: string | null, holding: Scope | null, page: PageRequest) {
    super(page, 'oldest first', {
      tables: [scopesTable],
      text: `select position, ${scopesTable.fieldsOf(ScopesView)}
             from throughline.scopes
             where kind <> 'principal'
               and ($1::text is null or principal_id = $1)
               and ($2::text is null or effective ? $2)`,
      values: [principalId, holding],
    });
  }
}
