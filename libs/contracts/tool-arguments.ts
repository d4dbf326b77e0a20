import type { Json, JsonObject } from '#libs/platform/json';

type SchemasByName = Readonly<Record<string, JsonObject>>;

export interface ArgumentSchemas {
  readonly required: SchemasByName;
  readonly optional?: SchemasByName;
}

interface Primitives {
  string: string;
  integer: number;
  number: number;
  boolean: boolean;
}

type ValuesOf<Schemas> = {
  readonly [Name in keyof Schemas]: Schemas[Name] extends {
    type: infer Type extends keyof Primitives;
  }
    ? Primitives[Type]
    : Json;
};

/** Arguments have this type once they have passed `inputSchemaOf(schemas)`. */
export type ArgumentsOf<Schemas extends ArgumentSchemas> = ValuesOf<Schemas['required']> &
  Partial<ValuesOf<Schemas['optional']>>;

/** Sessions pin a tool by the digest of this schema, so its form must not change. */
export function inputSchemaOf({ required, optional }: ArgumentSchemas): JsonObject {
  return {
    type: 'object',
    properties: { ...required, ...optional },
    required: Object.keys(required),
    additionalProperties: false,
  };
}
