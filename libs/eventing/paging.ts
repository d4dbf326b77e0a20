import { Invalid } from '#libs/contracts';
import { digestOf } from '#libs/platform/json';

export interface PageRequest {
  readonly limit: number;
  readonly cursor: string | undefined;
}

export interface Listing<Item> {
  readonly items: Item[];
  readonly nextCursor: string | null;
}

/** A page of large items ends early, so that an answer's size stays bounded. */
const PAGE_BYTES = 16 * 1024 * 1024;

/**
 * Builds one page of a list that is ordered by position, revision or id. A cursor carries a checksum of
 * its list, its store and its place, so a damaged or foreign cursor is refused and never misread.
 */
export class Pager {
  readonly limit: number;
  /** This is the place of the last item that the caller already has. */
  readonly after: string | undefined;

  constructor(
    private readonly storeId: string,
    private readonly list: string,
    { limit, cursor }: PageRequest,
  ) {
    this.limit = limit;
    this.after = cursor === undefined ? undefined : this.decode(cursor);
  }

  /** Returns where the page begins, in a list that is ordered by the revisions of one stream. */
  get fromRevision(): number {
    return this.after === undefined ? 0 : Number(this.after) + 1;
  }

  /** Takes items until the page is full, and one more to learn whether the list goes on. */
  async take<Row, Item>(
    rows: Iterable<Row> | AsyncIterable<Row>,
    placeOf: (row: Row) => string | number,
    itemOf: (row: Row) => Item,
  ): Promise<Listing<Item>> {
    const items: Item[] = [];
    let place: string | number = '';
    let bytes = 0;
    for await (const row of rows) {
      if (items.length === this.limit || bytes >= PAGE_BYTES) {
        return { items, nextCursor: this.cursorAt(String(place)) };
      }
      const item = itemOf(row);
      items.push(item);
      place = placeOf(row);
      bytes += JSON.stringify(item).length;
    }
    return { items, nextCursor: null };
  }

  cursorAt(place: string): string {
    return `${place}.${digestOf([this.storeId, this.list, place]).slice(0, 12)}`;
  }

  private decode(cursor: string): string {
    const place = /^[\w-]+/.exec(cursor)?.[0];
    if (place === undefined || cursor !== this.cursorAt(place)) {
      throw new Invalid('cursor is not one that this list gave out.');
    }
    return place;
  }
}
