/** Describes one input of a tool's form. A value that has no matching input is typed as JSON. */
export interface ToolField {
  /** The name is null if the field holds all the arguments. */
  readonly name: string | null;
  readonly type: 'string' | 'number' | 'integer' | 'json';
  /** If the field allows only a few values, this lists the JSON of each. */
  readonly choices?: readonly string[];
  readonly isRequired: boolean;
  readonly description?: string;
}

export const AS_JSON: ToolField[] = [{ name: null, type: 'json', isRequired: false }];

/** A schema comes from a device, so we assume nothing about its shape. */
export function fieldsOf(schema: unknown): ToolField[] {
  const { properties, required, additionalProperties, oneOf, anyOf, allOf } = objectIn(schema);
  const isOpen = Object.keys(objectIn(properties)).length === 0 && additionalProperties !== false;
  if (isOpen || (oneOf ?? anyOf ?? allOf)) return AS_JSON;
  return Object.entries(objectIn(properties)).map(([name, property]) => {
    const { type, enum: listed, description } = withoutNull(objectIn(property));
    const values: unknown[] | undefined = Array.isArray(listed)
      ? listed
      : type === 'boolean'
        ? [true, false]
        : undefined;
    return {
      name,
      type:
        !values && (type === 'string' || type === 'number' || type === 'integer') ? type : 'json',
      choices: values?.map((value) => JSON.stringify(value)),
      isRequired: Array.isArray(required) && required.includes(name),
      description: typeof description === 'string' ? description : undefined,
    };
  });
}

/** Builds the arguments from the fields. An empty field is left out, unless it is required text. */
export function argumentsOf(
  fields: readonly ToolField[],
  texts: readonly (string | undefined)[],
): unknown {
  const entries = fields.flatMap((field, index): [string | null, unknown][] => {
    const text = texts[index];
    if (text) return [[field.name, parse(field, text)]];
    return field.isRequired && field.type === 'string' ? [[field.name, '']] : [];
  });
  return entries[0]?.[0] === null ? entries[0][1] : Object.fromEntries(entries);
}

function parse({ name, type }: ToolField, text: string): unknown {
  if (type === 'integer' && !Number.isSafeInteger(Number(text)))
    throw new Error(`${name ?? ''}: this number is too large to send exactly.`);
  if (type !== 'json') return type === 'string' ? text : Number(text);
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(
      `${name ?? 'Arguments'}: this is not JSON. Put text in "quotes", and a list in [brackets].`,
    );
  }
}

/** Many servers write an optional field as a union of its type and null. */
function withoutNull(property: Record<string, unknown>): Record<string, unknown> {
  const { type, anyOf } = property;
  const listed: unknown[] = Array.isArray(anyOf)
    ? anyOf
    : [type].flat().map((it) => ({ type: it }));
  const [only, another] = listed.map(objectIn).filter((it) => it.type !== 'null');
  return another ? property : { ...property, ...only };
}

function objectIn(value: unknown): Record<string, unknown> {
  return typeof value === 'object' && value !== null ? { ...value } : {};
}
