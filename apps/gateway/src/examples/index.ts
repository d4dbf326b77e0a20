// The examples of the OpenAPI document tell one story: an agent wants to write a file on a laptop.
export * from './audit';
export * from './conversation';
export * from './devices';
export * from './ids';
export * from './library';

export function pageOf<const Item>(...items: Item[]): { items: Item[]; nextCursor: null } {
  return { items, nextCursor: null };
}
