import { schemaAddress } from '#libs/contracts';
import { isJsonObject, type Json, type JsonObject } from '#libs/platform/json';

/**
 * In OpenAPI 3.0, `nullable` beside a reference does not make the referred schema take null. So a
 * field that is either a view or null refers to a copy of that view, such as `NullableOrigin`.
 */
export function withNullableCopies(schemas: JsonObject): JsonObject {
  const wanted = new Set<string>();
  const rewritten = JSON.parse(JSON.stringify(schemas), (_, value: Json) => {
    if (!isJsonObject(value) || value.nullable !== true) return value;
    const { nullable: _nullable, type: _type, allOf, ...rest } = value;
    const [only] = Array.isArray(allOf) && allOf.length === 1 ? (allOf as Json[]) : [];
    if (!isJsonObject(only) || typeof only.$ref !== 'string') return value;
    const name = only.$ref.slice(schemaAddress('').length);
    wanted.add(name);
    const copy = { $ref: schemaAddress(`Nullable${name}`) };
    return Object.keys(rest).length > 0 ? { ...rest, allOf: [copy] } : copy;
  }) as Record<string, JsonObject>;
  for (const name of wanted) rewritten[`Nullable${name}`] = { ...rewritten[name], nullable: true };
  return rewritten;
}
