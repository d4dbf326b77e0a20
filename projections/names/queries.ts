import { Injectable } from '@nestjs/common';
import { Name } from '#libs/contracts';
import { Reader, type Listing, type PageRequest, type Position } from '#libs/eventing';
import type { NameIndex, NameSearch } from '#libs/features/audit';
import { termsOf } from '#libs/platform/text';
import { Conditions } from '../conditions';
import { namesTable } from './projection';

const FIELDS = namesTable.fieldsOf(Name);

@Injectable()
export class NameQueries implements NameIndex {
  constructor(private readonly reader: Reader) {}

  async find({ ids, kinds, words }: NameSearch, page: PageRequest): Promise<Listing<Name>> {
    const pager = this.reader.pager(namesTable.name, page);
    // A term holds only letters and digits, so it needs no escaping.
    const patterns = words && termsOf(words).map((term) => `% ${term}%`);
    const where = new Conditions()
      .given(ids, (it) => `id = any (${it})`)
      .named('kind', kinds)
      .given(patterns, (it) => `terms like all (${it})`)
      .given(pager.after, (it) => `position < ${it}`);
    const rows = await this.reader.query<Name & { position: Position }>(
      [namesTable],
      `select position, ${FIELDS} from throughline.names
       where ${where.sql}
       order by position desc
       limit ${where.bind(pager.limit + 1)}`,
      where.values,
    );
    return pager.take(
      rows,
      ({ position }) => position,
      ({ position: _, ...name }) => name,
    );
  }

  async of(ids: readonly string[]): Promise<Map<string, Name>> {
    const names = await this.reader.query<Name>(
      [namesTable],
      `select ${FIELDS} from throughline.names where id = any ($1)`,
      [ids],
    );
    return new Map(names.map((name) => [name.id, name]));
  }
}
