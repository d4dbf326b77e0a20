import { Injectable } from '@nestjs/common';
import { KeyView } from '#libs/contracts';
import { Reader, type PageRequest } from '#libs/eventing';
import type { KeyOwners } from '#libs/identity';
import { ListRows } from '../row-queries';
import { keysTable } from './projection';

/** Lists the keys of every principal, since only an admin may ask. */
export class ListKeys extends ListRows<KeyView> {
  constructor(page: PageRequest) {
    super(page, 'oldest first', {
      tables: [keysTable],
      text: `select position, ${keysTable.fieldsOf(KeyView)} from throughline.keys`,
    });
  }
}

@Injectable()
export class KeyQueries implements KeyOwners {
  constructor(private readonly reader: Reader) {}

  async principalOf(keyId: string): Promise<string | undefined> {
    const text = 'select principal_id as id from throughline.keys where id = $1';
    const [principalId] = await this.reader.ids([keysTable], text, [keyId]);
    return principalId;
  }
}
