import type { Effect } from '#libs/contracts/vocabulary';
import { Wakeup } from '#libs/platform/concurrency';
import type { Json, JsonObject } from '#libs/platform/json';
import type { Transport } from '../transport';
import { Daemon } from './daemon';
import { Journal } from './journal';
import type { CallContext, LocalTool } from './local-tool';
import type { Platform } from './platform';
import type { JournalStorage } from './storage';

export interface DeviceTool {
  readonly name: string;
  readonly description?: string;
  /** This is a JSON Schema. The default accepts any object. */
  readonly inputSchema?: JsonObject;
  readonly effect: Effect;
  readonly idempotent?: boolean;
  readonly timeoutMs?: number;
  /** The return value is sent as JSON. A thrown error becomes the call's error. */
  run(args: JsonObject, context: CallContext): unknown;
}

export interface DeviceOptions {
  readonly signal?: AbortSignal;
  /** This gets a line of text for each link, call and problem. */
  readonly report?: (message: string) => void;
  readonly onAttached?: () => void;
}

export async function lend(
  { url, token = '' }: Transport,
  tools: readonly DeviceTool[],
  { signal = new AbortController().signal, report = () => undefined, onAttached }: DeviceOptions,
  { platform, storage }: { platform: Platform; storage: JournalStorage },
): Promise<void> {
  const toolbox = { tools: tools.map(localTool), changes: new Wakeup() };
  const journal = new Journal(storage);
  // These tools never change, so a registration that is refused once would always be refused.
  await new Daemon({
    url,
    token,
    platform,
    toolbox,
    journal,
    report,
    onAttached,
    isRefusalFinal: true,
  }).run(signal);
}

function localTool(tool: DeviceTool): LocalTool {
  const { name, effect, idempotent, timeoutMs } = tool;
  const { description = '', inputSchema = { type: 'object' } } = tool;
  return {
    offer: { name, description, inputSchema, effect, idempotent, timeoutMs },
    run: async (args, context) =>
      JSON.parse(JSON.stringify((await tool.run(args, context)) ?? null)) as Json,
  };
}
