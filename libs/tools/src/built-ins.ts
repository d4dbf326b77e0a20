import type { JsonObject } from '#libs/json';
import { askQuestion, type Run, type SessionEvent } from '#libs/sessions';
import type { Tool } from './tool';

/** A tool of the core whose whole effect is events in the session, stored with its dispatch. */
export interface BuiltIn {
  readonly tool: Tool;
  /** The arguments have passed the tool's schema. */
  begin(run: Run, callId: string, args: JsonObject): SessionEvent[];
}

const askUser: BuiltIn = {
  tool: {
    name: 'conversation.ask_user',
    description: 'Ask the user a question, and wait for an answer from any of their devices.',
    inputSchema: {
      type: 'object',
      properties: { question: { type: 'string', minLength: 1 } },
      required: ['question'],
      additionalProperties: false,
    },
    effect: 'read',
    idempotent: false,
    requiredScopes: ['run.write'],
    device: null,
  },
  begin: (run, callId, args) => askQuestion(run, { callId, question: args.question as string }),
};

/** Refuses a name in a domain that belongs to devices or MCP servers, which stops start-up. */
export function registryOf(tools: readonly BuiltIn[]): ReadonlyMap<string, BuiltIn> {
  const intruder = tools.find(({ tool }) => /^(device|mcp)\./.test(tool.name));
  if (intruder) throw new Error(`The built-in tool ${intruder.tool.name} has a reserved name.`);
  return new Map(tools.map((builtIn) => [builtIn.tool.name, builtIn]));
}

export const BUILT_INS = registryOf([askUser]);
