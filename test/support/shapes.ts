/** These fields hold JSON of any shape. */
const FREE_FORM = ['arguments', 'inputSchema', 'output', 'policy'];

const kindOf = (value) => (Array.isArray(value) ? 'list' : typeof value);

/**
 * Lists where an example and a real answer differ in their fields or types. Null goes with any
 * type, and each object in an example's list must be like one in the real list.
 */
export function differencesInShape(example, real, place = 'answer') {
  const isPresent = example !== undefined && real !== undefined;
  if (isPresent && (example === null || real === null)) return [];
  if (kindOf(example) !== kindOf(real))
    return [`${place} is ${kindOf(real)}, but ${kindOf(example)} in the example`];
  if (Array.isArray(example)) return example.flatMap((it) => fromClosest(it, real, `${place}[]`));
  if (typeof example !== 'object') return [];
  return Object.keys({ ...example, ...real }).flatMap((name) =>
    FREE_FORM.includes(name) && name in example && name in real
      ? []
      : differencesInShape(example[name], real[name], `${place}.${name}`),
  );
}

function fromClosest(example, items, place) {
  const [closest] = items
    .map((item) => differencesInShape(example, item, place))
    .sort((a, b) => a.length - b.length);
  return closest ?? (typeof example === 'object' ? [`${place} is empty`] : []);
}
