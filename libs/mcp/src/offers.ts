import { z } from 'zod';
import { isJsonObject, type JsonObject } from '#libs/json';
import type { Effect, ToolOffer } from '#libs/protocol';
import type { OwnerWord } from './server-config';

const hint = z.boolean().optional().catch(undefined);

const listedTool = z.object({
  name: z.string().min(1),
  description: z.string().catch(''),
  inputSchema: z.custom<JsonObject>(isJsonObject),
  annotations: z
    .object({ readOnlyHint: hint, idempotentHint: hint, openWorldHint: hint })
    .catch({}),
});

type Hints = z.infer<typeof listedTool>['annotations'];

/** A server's tool in our terms. `ownName` is what the server calls it. */
export interface McpTool {
  readonly ownName: string;
  readonly offer: ToolOffer;
}

/** Each is read on its own, so that a malformed one costs no other. Its schema is yet unchecked. */
export function toolsOf(
  listed: readonly unknown[],
  word: OwnerWord,
): { tools: McpTool[]; remarks: string[] } {
  const wellFormed = listed.flatMap((tool) => listedTool.safeParse(tool).data ?? []);
  const tools = wellFormed
    .filter(({ name }) => word.only?.includes(name) ?? true)
    .map(({ name, description, inputSchema, annotations }) => {
      const hints = word.trustHints ? annotations : {};
      const named = Object.hasOwn(word.effects, name) ? word.effects[name] : undefined;
      const offer: ToolOffer = {
        name: name.replace(/[^\w.-]/g, '_'),
        description,
        inputSchema,
        effect: named ?? effectBy(hints) ?? word.effect ?? 'execute',
        ...(hints.idempotentHint && { idempotent: true }),
        ...(word.timeoutSeconds && { timeoutMs: word.timeoutSeconds * 1000 }),
      };
      return { ownName: name, offer };
    });
  const malformed = listed.length - wellFormed.length;
  const missing = [...(word.only ?? []), ...Object.keys(word.effects)].filter(
    (named) => !wellFormed.some(({ name }) => name === named),
  );
  const remarks = [
    ...(malformed > 0 ? [`lists ${malformed} tools without a name or an inputSchema`] : []),
    ...(missing.length > 0 ? [`has no tool ${missing.join(' or ')}, which its settings name`] : []),
  ];
  return { tools, remarks };
}

/** Reading from the open world sends something out, which is what `network` is for. */
function effectBy({ readOnlyHint, openWorldHint }: Hints): Effect | undefined {
  if (openWorldHint) return 'network';
  if (readOnlyHint) return 'read';
  return openWorldHint === false ? 'write' : undefined;
}
