import { z } from 'zod';
import { flag, id, jsonObject, list, scopes } from '../views/view';
import { EFFECTS } from '../vocabulary/enumerations';
import { declareStream, event, type EventOf, type Infer } from './declaration';

/** A binding ties a pinned tool to the offer that it came from. */
const ToolBinding = z.object({
  tool: z.string().describe("This is the source's own name for the tool."),
  contract: z.string(),
  timeoutMs: z.int().nullable(),
});
export type ToolBinding = Infer<typeof ToolBinding>;

const Tool = z.object({
  name: z.string(),
  description: z.string(),
  inputSchema: jsonObject,
  effect: z.enum(EFFECTS),
  idempotent: z.boolean(),
  requiredScopes: scopes.describe(
    "For a device's or a server's tool, the first is that of its effect.",
  ),
  alwaysAsks: flag('The whole purpose of the tool is to be approved, so it never passes unasked.'),
  lasting: flag('The tool changes what later sessions know.'),
  unattended: flag('The tool sets up runs that nobody will watch, so it asks in every mode.'),
  personal: flag("The tool reaches what is the principal's alone."),
  device: ToolBinding.extend({ id })
    .nullable()
    .describe('This is null unless a device lends the tool.'),
  server: ToolBinding.extend({ name: z.string() })
    .optional()
    .describe("The tool belongs to this one of the core's MCP servers."),
});
export type Tool = Infer<typeof Tool>;

export const TOOL_SET_STREAM = declareStream(
  'toolset-<digest>',
  'It holds one event, to which all sessions that pin the same tools refer.',
  {
    'toolset.pinned': event('A session pinned these tools for the first time.', {
      tools: list(Tool),
    }),
  },
);

export type ToolSetEvent = EventOf<typeof TOOL_SET_STREAM>;
