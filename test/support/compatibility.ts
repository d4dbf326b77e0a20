import fc from 'fast-check';

import { readFileSync } from 'node:fs';
import path from 'node:path';

export const RELEASED = JSON.parse(
  readFileSync(path.join(__dirname, '../fixtures/openapi-0.1.json'), 'utf8'),
);

const UPPER_BOUNDS = ['maximum', 'maxLength', 'maxItems'];
const LOWER_BOUNDS = ['minimum', 'minLength', 'minItems'];

/** What a program written against one OpenAPI document would trip over in a later one. */
export function breaksBetween(earlier, later) {
  const breaks = [];
  // A reference that has a description of its own stands alone in an `allOf`.
  const resolved = (document, schema) => {
    const { $ref } = (schema?.allOf?.length === 1 ? schema.allOf[0] : schema) ?? {};
    if (!$ref) return schema;
    const referred = document.components.schemas[$ref.split('/').at(-1)];
    return { ...referred, nullable: schema.nullable ?? referred.nullable };
  };

  /** What a program sends may only be accepted more widely. What it reads may only gain. */
  function compare(place, was, is, direction) {
    [was, is] = [resolved(earlier, was), resolved(later, is)];
    const say = (what) => void breaks.push(`${place} ${what}`);
    if (!is) return say('is gone');
    // An answer that had no type of its own, but only choices, may come to state theirs.
    if (was.type !== is.type && (was.type || direction === 'sent')) return say('has another type');
    const [wasRequired, isRequired] = [was.required ?? [], is.required ?? []];
    if (direction === 'sent') {
      for (const name of isRequired) if (!wasRequired.includes(name)) say(`: ${name} is required`);
      for (const word of was.enum ?? ['any text'])
        if (is.enum && !is.enum.includes(word)) say(`no longer takes ${word}`);
      for (const bound of UPPER_BOUNDS)
        if (is[bound] < (was[bound] ?? Infinity)) say(`has a tighter ${bound}`);
      for (const bound of LOWER_BOUNDS)
        if (is[bound] > (was[bound] ?? -Infinity)) say(`has a tighter ${bound}`);
      if (is.pattern && !takesAllOf(was.pattern, is.pattern)) say('has another pattern');
      if (was.nullable && !is.nullable) say('no longer takes null');
    } else {
      for (const name of wasRequired)
        if (!isRequired.includes(name)) say(`: ${name} may be missing`);
      if (is.nullable && !was.nullable) say('may be null');
    }
    for (const [name, field] of Object.entries(was.properties ?? {}))
      compare(`${place}.${name}`, field, is.properties?.[name], direction);
    if (was.items) compare(`${place}[]`, was.items, is.items, direction);
    for (const kind of ['allOf', 'anyOf', 'oneOf'])
      was[kind]?.forEach((choice, n) => compare(place, choice, is[kind]?.[n], direction));
  }

  // A query holds only text, so no program can have sent a parameter that had to be an object.
  const canBeSent = ({ schema }) => schema?.type !== 'object';
  const asObject = (parameters = []) => ({
    properties: Object.fromEntries(
      parameters.filter(canBeSent).map(({ name, schema }) => [name, schema]),
    ),
    required: parameters.filter(({ required }) => required).map(({ name }) => name),
  });
  function compareContents(place, was, is, direction) {
    for (const [type, { schema }] of Object.entries(was?.content ?? {})) {
      const kept = is?.content?.[type]?.schema;
      // A stream that was described as mere text is the same stream once its frames are described.
      if (type === 'text/event-stream' && !schema.$ref && kept) continue;
      compare(place, schema, kept, direction);
    }
  }

  for (const [path, methods] of Object.entries(earlier.paths)) {
    for (const [method, was] of Object.entries(methods)) {
      const [place, is] = [`${method} ${path}`, later.paths[path]?.[method]];
      if (!is) {
        breaks.push(`${place} is gone`);
        continue;
      }
      for (const need of was['x-needs'] ?? ['anybody'])
        if (is['x-needs'] && !is['x-needs'].includes(need))
          breaks.push(`${place} no longer admits ${need}`);
      if (is.requestBody?.required && !was.requestBody?.required)
        breaks.push(`${place} needs a body`);
      compare(`${place} parameters`, asObject(was.parameters), asObject(is.parameters), 'sent');
      // Every route takes an empty body, whether or not it describes one.
      if (!JSON.stringify(was.requestBody ?? {}).includes('/NoFields"'))
        compareContents(`${place} body`, was.requestBody, is.requestBody, 'sent');
      for (const [status, response] of Object.entries(was.responses)) {
        const { $ref } = is.responses[status] ?? {};
        const now = $ref
          ? later.components.responses[$ref.split('/').at(-1)]
          : is.responses[status];
        if (now) compareContents(`${place} ${status}`, response, now, 'read');
        else breaks.push(`${place} ${status} is gone`);
      }
    }
  }
  return breaks;
}

/** Patterns cannot be compared, so a changed one is tried on texts that the old one took. */
function takesAllOf(was, is) {
  if (was === is || was === undefined) return was === is;
  const texts = fc.sample(fc.stringMatching(RegExp(was)), { seed: 1, numRuns: 500 });
  return texts.every((text) => RegExp(is).test(text));
}
