import { z } from 'zod';
import { toolOffer, type Effect, type ToolOffer } from '#libs/contracts';
import { isJsonObject, type JsonObject } from '#libs/platform/json';
import type { ServerConfig } from '#libs/settings';

const hint = z.boolean().optional().catch(undefined);

const listedTool = z.object({
  name: z.string().min(1),
  description: z.string().catch(''),
  inputSchema: z.custom<JsonObject>(isJsonObject),
  annotations: z
    .object({ readOnlyHint: hint, idempotentHint: hint, openWorldHint: hint })
    .catch({}),
  execution: z.object({ taskSupport: z.string() }).optional().catch(undefined),
  _meta: z
    .object({ ui: z.object({ visibility: z.array(z.string()) }) })
    .optional()
    .catch(undefined),
});

type ListedTool = z.infer<typeof listedTool>;
type Hints = ListedTool['annotations'];

/** A server's tool in our terms. `ownName` is what the server calls it. */
export interface McpTool {
  readonly ownName: string;
  readonly offer: ToolOffer;
}

/** Each tool is parsed separately, so that a malformed one does not affect the others. Schemas are checked later. */
export function toolsOf(
  listed: readonly unknown[],
  config: ServerConfig,
): { tools: McpTool[]; remarks: string[] } {
  const wellFormed = listed.flatMap((tool) => listedTool.safeParse(tool).data ?? []);
  const wanted = wellFormed.filter((tool) => isWanted(tool, config));
  const tools = wanted
    .filter((tool) => !needsTasks(tool))
    .map(({ name, description, inputSchema, annotations }) => {
      const hints = config.trustHints ? annotations : {};
      const named = Object.hasOwn(config.effects, name) ? config.effects[name] : undefined;
      const offer: ToolOffer = {
        name: name.replace(/[^\w.-]/g, '_'),
        description,
        inputSchema,
        effect: named ?? effectBy(hints) ?? config.effect ?? 'execute',
        ...(hints.idempotentHint && { idempotent: true }),
        ...(config.timeoutSeconds && { timeoutMs: config.timeoutSeconds * 1000 }),
      };
      return { ownName: name, offer };
    });
  const malformed = listed.length - wellFormed.length;
  const missing = [...(config.only ?? []), ...Object.keys(config.effects)].filter(
    (named) => !wellFormed.some(({ name }) => name === named),
  );
  const uncallable = wanted.filter(needsTasks).map(({ name }) => name);
  const remarks: string[] = [];
  if (uncallable.length > 0)
    remarks.push(`runs ${uncallable.join(' and ')} only as a task, which is not supported`);
  if (malformed > 0) remarks.push(`lists ${malformed} tools without a name or an inputSchema`);
  if (missing.length > 0)
    remarks.push(`has no tool ${missing.join(' or ')}, which its settings name`);
  return { tools, remarks };
}

interface LeftOut {
  readonly tool: string;
  readonly problem: string;
}

export async function vetOffers(
  offers: readonly ToolOffer[],
  schemas: { schemaProblem(schema: JsonObject): Promise<string | undefined> },
): Promise<{ usable: ToolOffer[]; leftOut: LeftOut[] }> {
  const usable = new Map<string, ToolOffer>();
  const leftOut: LeftOut[] = [];
  for (const offer of offers) {
    if (!toolOffer.safeParse(offer).success || usable.has(offer.name)) {
      leftOut.push({ tool: offer.name, problem: 'Its name is too long, or another tool has it.' });
      continue;
    }
    const fault = await schemas.schemaProblem(offer.inputSchema);
    if (fault) leftOut.push({ tool: offer.name, problem: `Its inputSchema ${fault}.` });
    else usable.set(offer.name, offer);
  }
  return { usable: [...usable.values()], leftOut };
}

/** A server can keep a tool for its own user interface, and away from models. */
function isWanted({ name, _meta }: ListedTool, config: ServerConfig): boolean {
  return (
    [config.only, config.includeTools].every((names) => names?.includes(name) ?? true) &&
    !config.excludeTools?.includes(name) &&
    (_meta?.ui.visibility.includes('model') ?? true)
  );
}

function needsTasks({ execution }: ListedTool): boolean {
  return execution?.taskSupport === 'required';
}

/** Even a read of an outside service sends data out, so its effect is `network`. */
function effectBy({ readOnlyHint, openWorldHint }: Hints): Effect | undefined {
  if (openWorldHint) return 'network';
  if (readOnlyHint) return 'read';
  return openWorldHint === false ? 'write' : undefined;
}
