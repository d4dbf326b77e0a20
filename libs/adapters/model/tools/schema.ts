// A provider refuses a whole request for one schema that it does not like, and each dislikes
// something else. So every schema is translated to the small part of JSON Schema that all of them
// take. What that part cannot say goes into the description, and the pipeline still checks the
// arguments against the tool's own schema.
import { isDeepStrictEqual } from 'node:util';
import { isJsonObject, type Json, type JsonObject } from '#libs/platform/json';

const TYPES = ['string', 'number', 'integer', 'boolean', 'object', 'array', 'null'] as const;
type JsonType = (typeof TYPES)[number];

/** Gemini wants exactly one type on a node, and nothing beside `anyOf`. */
type PortableSchema = Alternative | { anyOf: Alternative[] };

interface Alternative {
  type: JsonType;
  description?: string;
  enum?: string[];
  items?: PortableSchema;
  properties?: Record<string, PortableSchema>;
  required?: string[];
}

/** A translation is abandoned beyond these limits, which a recursive schema always reaches. */
const MAX_DEPTH = 16;
const MAX_NODES = 2000;

/** Anthropic refuses any other name for an argument. */
const ARGUMENT_NAME = /^[\w.-]{1,64}$/;

const BOUNDS = ['minimum', 'exclusiveMinimum', 'maximum', 'exclusiveMaximum', 'multipleOf'];
const CONSTRAINTS: Partial<Record<JsonType, readonly string[]>> = {
  string: ['format', 'pattern', 'minLength', 'maxLength'],
  number: BOUNDS,
  integer: BOUNDS,
  array: ['minItems', 'maxItems', 'uniqueItems'],
};

const ANY_ITEM = { type: ['string', 'number', 'boolean', 'object'] };

class Untranslatable extends Error {}

/** Returns undefined for a schema that cannot be offered as a function's parameters. */
export function portableSchemaOf(root: JsonObject): Alternative | undefined {
  try {
    // Providers take no choice at the top, so the arguments of all alternatives are offered together.
    const objects = new Translator(root)
      .alternativesOf({ ...root, type: 'object' }, 0)
      .filter(({ type }) => type === 'object');
    const members = objects.flatMap((it) => Object.entries(it.properties ?? {}));
    const properties = Object.fromEntries(members);
    // One alternative's form of an argument would hide those of the others.
    if (members.some(([name, it]) => !isDeepStrictEqual(it, properties[name]))) return undefined;
    const names = Object.keys(properties);
    if (!names.every((name) => ARGUMENT_NAME.test(name))) return undefined;
    const required = names.filter((name) => objects.every((it) => it.required?.includes(name)));
    return { type: 'object', properties, ...(required.length > 0 && { required }) };
  } catch (error) {
    if (error instanceof Untranslatable) return undefined;
    throw error;
  }
}

class Translator {
  private nodes = 0;

  constructor(private readonly root: JsonObject) {}

  alternativesOf(given: Json | undefined, depth: number): Alternative[] {
    const { anyOf, oneOf, ...schema } = this.flattened(given, depth);
    const branches = listOf(anyOf ?? oneOf);
    const { description, ...shared } = schema;
    const alternatives =
      branches.length > 0
        ? branches.flatMap((branch) =>
            this.alternativesOf(merged(shared, this.flattened(branch, depth)), depth + 1),
          )
        : typesOf(shared).map((type) => this.alternative(shared, type, depth));
    const described = alternatives.findIndex(({ type }) => type !== 'null');
    return alternatives.map((it, n) =>
      n === described ? withDescription(it, [description, it.description]) : it,
    );
  }

  private flattened(given: Json | undefined, depth: number): JsonObject {
    if ((this.nodes += 1) > MAX_NODES || depth > MAX_DEPTH) throw new Untranslatable();
    if (!isJsonObject(given)) return {};
    const { $ref, allOf, ...own } = given;
    const parts = [...(typeof $ref === 'string' ? [this.target($ref)] : []), ...listOf(allOf)];
    return [...parts.map((part) => this.flattened(part, depth + 1)), own].reduce(merged);
  }

  private target(reference: string): Json {
    const [document, ...steps] = reference.split('/');
    let node: Json | undefined = document === '#' ? this.root : undefined;
    for (const step of steps) {
      const key = step.replaceAll('~1', '/').replaceAll('~0', '~');
      node = Object.entries<Json>(isContainer(node) ? node : {}).find(([it]) => it === key)?.[1];
    }
    if (node === undefined) throw new Untranslatable();
    return node;
  }

  private alternative(schema: JsonObject, type: JsonType, depth: number): Alternative {
    const values = valuesOf(schema).filter((value) => isOfType(value, type));
    // Gemini takes an enum of strings only, and no empty one among them.
    const strings = values.flatMap((it) => (typeof it === 'string' && it ? it.toWellFormed() : []));
    const isEnum = strings.length > 0 && strings.length === values.length;
    const constraints = [...(CONSTRAINTS[type] ?? []), 'default'].flatMap((keyword) =>
      (schema[keyword] ?? null) === null ? [] : `${keyword}: ${JSON.stringify(schema[keyword])}`,
    );
    const alternative: Alternative = {
      type,
      ...(isEnum && { enum: [...new Set(strings)] }),
      ...(type === 'array' && this.items(schema, depth)),
      ...(type === 'object' && this.members(schema, depth)),
    };
    return withDescription(alternative, [
      values.length > 0 && !isEnum && `It is one of ${JSON.stringify(values)}.`,
      alternative.description,
      constraints.length > 0 && `(${constraints.join(', ')})`,
    ]);
  }

  /** A tuple is `items: [...]` up to draft 7, and `prefixItems` from then on. */
  private items({ prefixItems, items }: JsonObject, depth: number): Partial<Alternative> {
    const tuple = listOf(prefixItems ?? items);
    if (tuple.length === 0) {
      const isGiven = isJsonObject(items) && Object.keys(items).length > 0;
      return { items: this.nested(isGiven ? items : ANY_ITEM, depth) };
    }
    const inOrder = tuple.map((item) => this.nested(item, depth));
    return {
      items: this.nested({ anyOf: tuple }, depth),
      description: `Its first items are, in order: ${JSON.stringify(inOrder)}.`,
    };
  }

  private members(schema: JsonObject, depth: number): Partial<Alternative> {
    const { properties, additionalProperties: others } = schema;
    const members = Object.entries(objectOf(properties)).filter(([, it]) => it !== false);
    const required = members.flatMap(([name]) =>
      listOf(schema.required).includes(name) ? name : [],
    );
    const hasOthers = Object.keys(objectOf(others)).length > 0;
    return {
      ...(members.length > 0 && {
        properties: Object.fromEntries(members.map(([name, it]) => [name, this.nested(it, depth)])),
      }),
      ...(required.length > 0 && { required }),
      ...(hasOthers && {
        description: `Any other member is ${JSON.stringify(this.nested(others, depth))}.`,
      }),
    };
  }

  /** Not every provider takes the type null, so that is said in words. */
  private nested(schema: Json | undefined, depth: number): PortableSchema {
    const all = this.alternativesOf(schema, depth + 1);
    const distinct = new Map(all.map((it) => [JSON.stringify(it), it]));
    const [first, ...others] = [...distinct.values()].filter(({ type }) => type !== 'null');
    if (!first) return { type: 'string', description: 'It must be null.' };
    const isNullable = all.some(({ type }) => type === 'null');
    const described = withDescription(first, [first.description, isNullable && 'It may be null.']);
    return others.length === 0 ? described : { anyOf: [described, ...others] };
  }
}

/** Returns the types that a schema names, or else those that its other keywords imply. */
function typesOf(schema: JsonObject): JsonType[] {
  const named = TYPES.filter((type) => [schema.type].flat().includes(type));
  if (named.length > 0) return named;
  const values = valuesOf(schema);
  if (values.length > 0)
    return TYPES.filter((type) => type !== 'integer' && values.some((it) => isOfType(it, type)));
  if (schema.properties) return ['object'];
  if (schema.items ?? schema.prefixItems) return ['array'];
  return ['string', 'number', 'boolean', 'object', 'array'];
}

function valuesOf(schema: JsonObject): readonly Json[] {
  return schema.const === undefined ? listOf(schema.enum) : [schema.const];
}

function isOfType(value: Json, type: JsonType): boolean {
  if (type === 'integer') return Number.isInteger(value);
  if (value === null) return type === 'null';
  return type === (Array.isArray(value) ? 'array' : typeof value);
}

function merged(first: JsonObject, second: JsonObject): JsonObject {
  const properties = { ...objectOf(first.properties), ...objectOf(second.properties) };
  return {
    ...first,
    ...second,
    ...(Object.keys(properties).length > 0 && { properties }),
    required: [...listOf(first.required), ...listOf(second.required)],
  };
}

function withDescription(alternative: Alternative, sentences: readonly unknown[]): Alternative {
  const description = sentences.filter((it) => typeof it === 'string' && it !== '').join(' ');
  return description ? { ...alternative, description: description.toWellFormed() } : alternative;
}

function isContainer(value: Json | undefined): value is JsonObject {
  return typeof value === 'object' && value !== null;
}

function objectOf(value: Json | undefined): JsonObject {
  return isJsonObject(value) ? value : {};
}

function listOf(value: Json | undefined): readonly Json[] {
  return Array.isArray(value) ? (value as readonly Json[]) : [];
}
