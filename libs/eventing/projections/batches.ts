/** Cuts a list into batches of limited weight. An item that is too heavy gets its own batch. */
export function batchesOf<Item>(
  items: readonly Item[],
  limit: number,
  weightOf: (item: Item) => number,
): Item[][] {
  const batches: Item[][] = [];
  let total = Infinity;
  for (const item of items) {
    const weight = weightOf(item);
    if (total + weight > limit) {
      batches.push([]);
      total = 0;
    }
    batches.at(-1)?.push(item);
    total += weight;
  }
  return batches;
}
