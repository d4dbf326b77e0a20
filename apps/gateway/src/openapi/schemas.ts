import type { OpenAPIObject } from '@nestjs/swagger';
import { z } from 'zod';
import { nameEventViews, schemaAddress, viewNames } from '#libs/contracts';
import { isJsonObject, type JsonObject } from '#libs/platform/json';
import { withDiscriminators } from './discriminators';
import { withNullableCopies } from './nullables';

export type Schemas = NonNullable<NonNullable<OpenAPIObject['components']>['schemas']>;

export function viewSchemas(): Schemas {
  nameEventViews();
  // `io: 'input'` leaves the views open to further fields, which later versions may add.
  const { schemas } = z.toJSONSchema(viewNames, {
    target: 'openapi-3.0',
    io: 'input',
    uri: schemaAddress,
  });
  const rewritten: unknown = JSON.parse(JSON.stringify(schemas), (_, value: unknown) =>
    forGenerators(value),
  );
  return withNullableCopies(withDiscriminators(rewritten as JsonObject)) as Schemas;
}

/** Rewrites what Zod means in one way, and OpenAPI 3.0 and its generators read in another. */
function forGenerators(value: unknown): unknown {
  if (!isJsonObject(value)) return value;
  // To a generator, `readOnly` is a field that only the server sets, and not an immutable list.
  const { $id: _id, readOnly: _readOnly, ...schema } = value;
  const { allOf, anyOf, nullable, type = 'object', enum: choices } = schema;
  if (Array.isArray(allOf) && allOf.length === 1 && Object.keys(schema).length === 1)
    return allOf[0];
  // A tuple's items become a choice, in which the same schema may stand twice.
  if (Array.isArray(anyOf) && new Set(anyOf.map((it) => JSON.stringify(it))).size === 1)
    return anyOf[0];
  if (nullable !== true) return schema;
  // `nullable` counts only beside a `type`, and an enumeration must also list null.
  const withNull = Array.isArray(choices) && {
    enum: [...new Set<unknown>([...(choices as unknown[]), null])],
  };
  return { ...schema, type, ...withNull };
}
