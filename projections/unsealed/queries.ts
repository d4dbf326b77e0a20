import { Injectable } from '@nestjs/common';
import type { Head } from '#libs/contracts/seals';
import { Reader } from '#libs/eventing';
import type { UnsealedHeads } from '#libs/features/audit';
import { unsealedTable } from './projection';

@Injectable()
export class UnsealedQueries implements UnsealedHeads {
  constructor(private readonly reader: Reader) {}

  oldest(limit: number): Promise<Head[]> {
    return this.reader.query(
      [unsealedTable],
      `select id as stream, revision, hash, principal_id as "principalId"
       from throughline.unsealed
       order by position, id
       limit $1`,
      [limit],
    );
  }

  async count(): Promise<number> {
    const [row] = await this.reader.query<{ count: number }>(
      [unsealedTable],
      'select count(*)::int from throughline.unsealed',
    );
    return row?.count ?? 0;
  }
}
