import { pascalCase, schemaAddress } from '#libs/contracts';
import { isJsonObject, type Json, type JsonObject } from '#libs/platform/json';

type Named = Record<string, Json>;

/**
 * A generator can parse a `oneOf` only by a discriminator, and that can lead only to named schemas.
 * Zod gives neither, so this finds the tag of each such union, and names its members after it.
 */
export function withDiscriminators(schemas: Readonly<Named>): Named {
  const named: Named = {};

  /** `owner` names the schema's place, as `RunSuspension` does the field `suspension` of `Run`. */
  function visit(owner: string, schema: Json): Json {
    if (Array.isArray(schema)) return schema.map((item: Json) => visit(owner, item));
    if (!isJsonObject(schema)) return schema;
    const visited = Object.fromEntries(
      Object.entries(schema).map(([key, value]) => [
        key,
        key === 'properties' && isJsonObject(value)
          ? visitFields(owner, value)
          : visit(owner, value),
      ]),
    );
    const members = Array.isArray(visited.oneOf) ? visited.oneOf.filter(isJsonObject) : [];
    const tag = tagOf(members);
    if (tag === undefined) return visited;

    const mapping: Record<string, string> = {};
    const oneOf = members.map((member) => {
      const values = valuesOf(member, tag);
      const name = owner + pascalCase(values.join('_or_'));
      if (name in schemas || name in named) throw new Error(`Two schemas are named ${name}.`);
      named[name] = member;
      for (const value of values) mapping[value] = schemaAddress(name);
      return { $ref: schemaAddress(name) };
    });
    return { ...visited, oneOf, discriminator: { propertyName: tag, mapping } };
  }

  function visitFields(owner: string, fields: JsonObject): Json {
    return Object.fromEntries(
      Object.entries(fields).map(([field, schema]) => [
        field,
        visit(owner + pascalCase(field), schema),
      ]),
    );
  }

  for (const [name, schema] of Object.entries(schemas)) named[name] = visit(name, schema);
  return named;
}

/** A tag is a field for which each member has values of its own. */
function tagOf(members: readonly JsonObject[]): string | undefined {
  return Object.keys(fieldsOf(members[0])).find((field) => {
    const values = members.map((member) => valuesOf(member, field));
    const all = values.flat();
    return values.every(({ length }) => length > 0) && new Set(all).size === all.length;
  });
}

function fieldsOf(member: JsonObject | undefined): JsonObject {
  return isJsonObject(member?.properties) ? member.properties : {};
}

function valuesOf(member: JsonObject, field: string): string[] {
  const schema = fieldsOf(member)[field];
  const values: unknown = isJsonObject(schema) && schema.enum;
  return Array.isArray(values) ? values.filter((value) => typeof value === 'string') : [];
}
