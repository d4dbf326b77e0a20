// These views describe server-sent events. Only the OpenAPI document needs their unions, so those
// are built when it is first asked for.
import { z } from 'zod';
import { view, viewNames } from './view';

/** Each member of a union is a named view, under the value of its tag. */
export type Members = Readonly<Record<string, z.ZodType>>;

export interface StreamView {
  readonly frame: z.ZodType<{ id?: string; event?: string; data: unknown }>;
}

/**
 * Describes a stream whose frames carry one of the members, told apart by the field `tag`. One more
 * member takes any other tag, so that a generated client can read what a later release adds.
 */
export function streamOf(name: string, members: () => Members, tag = 'type'): StreamView {
  const data = z.lazy(() => {
    const known = members();
    const unknown = named(
      `Unknown${name}Item`,
      'A later release may send items that this document does not list. Skip them.',
      z.object({ [tag]: z.string().meta({ not: { enum: Object.keys(known) } }) }),
    );
    const description = `A frame's \`data\` line holds this as JSON. Its \`${tag}\` tells which it is.`;
    return taggedUnion(`${name}Item`, description, known, { tag, unknown });
  });
  const frame = view(`${name}Frame`, {
    id: z.string().optional().describe('Send it as `Last-Event-ID` to resume after this frame.'),
    event: z.string().optional().describe("This is the frame's `event` line."),
    data,
  });
  return { frame };
}

export function taggedUnion(
  name: string,
  description: string,
  members: Members,
  { tag = 'type', unknown }: { tag?: string; unknown?: z.ZodType } = {},
): z.ZodType {
  const mapping = Object.fromEntries(
    Object.entries(members).map(([value, member]) => [value, referenceTo(member).$ref]),
  );
  const union = z.xor([...Object.values(members), ...(unknown ? [unknown] : [])]);
  return named(name, description, union.meta({ discriminator: { propertyName: tag, mapping } }));
}

/** Declares members whose fields stand beside their tag. Each is named after its tag's value. */
export function membersOf(
  nameOf: (pascalCaseTag: string) => string,
  declared: Readonly<Record<string, readonly [description: string, fields?: z.ZodRawShape]>>,
  tag = 'type',
): Members {
  return Object.fromEntries(
    Object.entries(declared).map(([value, [description, fields]]) => [
      value,
      named(
        nameOf(pascalCase(value)),
        description,
        z.object({ [tag]: z.literal(value), ...fields }),
      ),
    ]),
  );
}

/** A stream that has an end sends this last. Without it, the connection was lost. */
export const EndOfStream = view('EndOfStream', { type: z.literal('end') });

export function named(id: string, description: string, schema: z.ZodType): z.ZodType {
  const described = schema.describe(description);
  viewNames.add(described, { id });
  return described;
}

export function schemaAddress(name: string): string {
  return `#/components/schemas/${name}`;
}

export function referenceTo(schema: z.ZodType): { $ref: string } {
  return { $ref: schemaAddress(viewNames.get(schema)?.id ?? '') };
}

export function pascalCase(name: string): string {
  return name.toLowerCase().replace(/(?:^|[._])(\w)/g, (_, letter: string) => letter.toUpperCase());
}
