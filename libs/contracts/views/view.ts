// A view is what a route answers. Its type and the OpenAPI document both come from its schema.
import { z } from 'zod';
import type { Json, JsonObject } from '#libs/platform/json';
import { ROLES, TRUSTS } from '../vocabulary/enumerations';
import { SCOPES, type Scope } from '../vocabulary/scopes';

export const viewNames = z.registry<{ id: string }>();

export function view<Shape extends z.ZodRawShape>(id: string, shape: Shape): z.ZodObject<Shape> {
  const schema = z.object(shape);
  viewNames.add(schema, { id });
  return schema;
}

export function listOf<Item>(
  item: z.ZodType<Item>,
): z.ZodType<{ items: Item[]; nextCursor: string | null }> {
  const name = viewNames.get(item)?.id ?? '';
  return view(`${name}List`, {
    items: z.array(item),
    nextCursor: z
      .string()
      .nullable()
      .describe('Pass this as `cursor` for the next page. It is null on the last.'),
  });
}

const scope = z
  .string()
  .describe(`One of ${SCOPES.join(', ')}; or mcp.<server>.<effect>.`) as z.ZodType<Scope>;

export const id = z.string();
export const instant = z.string().meta({ format: 'date-time' });
export const scopes = list(scope);
export const roles = list(z.enum(ROLES));
export const trust = z.enum(TRUSTS);
export const status = z.enum(['active', 'revoked']);
export const secret = z.string().describe('This is shown only once.');
export const json = z.unknown() as z.ZodType<Json>;
export const jsonObject: z.ZodType<JsonObject> = z.record(z.string(), json);

export function list<Item extends z.ZodType>(item: Item): z.ZodReadonly<z.ZodArray<Item>> {
  return z.array(item).readonly();
}

export function flag(description: string): z.ZodOptional<z.ZodLiteral<true>> {
  return z.literal(true).optional().describe(description);
}
