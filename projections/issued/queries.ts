import { Injectable } from '@nestjs/common';
import { Reader } from '#libs/eventing';
import type { IssuedItems, Descendant, UnrecordedRevocation } from '#libs/identity';
import { issuedTable } from './projection';

@Injectable()
export class IssuedQueries implements IssuedItems {
  constructor(private readonly reader: Reader) {}

  descendantsOf(id: string): Promise<Descendant[]> {
    return this.reader.query<Descendant>(
      [issuedTable],
      `with recursive tree as (
         select id, principal_id, keep, false as is_kept, '[]'::jsonb as path
         from throughline.issued
         where id = $1
         union all
         select child.id, child.principal_id, tree.keep, tree.is_kept or tree.keep ? child.id,
                tree.path || to_jsonb(child.id)
         from tree
         join throughline.issued as child
           on child.issuer_id = tree.id and child.principal_id = tree.principal_id
       )
       select item.id, item.kind, holder.name, item.issuer_id as "issuedBy", tree.path,
              item.active and surface.active is not false and not tree.is_kept as "isAtStake"
       from tree
       join throughline.issued as item using (id)
       join throughline.issued as holder on holder.id = item.holder_id
       left join throughline.issued as surface on surface.id = item.surface_id
       where item.id <> $1
       order by item.position`,
      [id],
    );
  }

  unrecorded(limit: number): Promise<UnrecordedRevocation[]> {
    return this.reader.query<UnrecordedRevocation>(
      [issuedTable],
      `with recursive taken as (
         select id, principal_id, jsonb_array_elements(spared) as spared
         from throughline.issued
         where spared <> '[]'
         union
         select child.id, child.principal_id, taken.spared
         from taken
         join throughline.issued as child
           on child.issuer_id = taken.id and child.principal_id = taken.principal_id
         where not taken.spared ? child.id
       )
       select id, kind, holder_id as "holderId", principal_id as "principalId"
       from throughline.issued
       where active and id in (select id from taken)
       order by position
       limit $1`,
      [limit],
    );
  }
}
