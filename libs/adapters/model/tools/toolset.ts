import type { LanguageModelV3FunctionTool } from '@ai-sdk/provider';
import type { CallResult, Proposal, ToolView } from '#libs/contracts';
import { invalidArguments, success } from '#libs/engine';
import {
  UnacceptableJson,
  isJsonObject,
  parseJson,
  type Json,
  type JsonObject,
} from '#libs/platform/json';
import { cut, tokensIn } from '../tokens';
import { providerNameOf } from './names';
import { portableSchemaOf } from './schema';
import { searchTools } from './search';

export const SEARCH_TOOLS = 'tools.search';
const CALL_TOOL = 'tools.call';

/** OpenAI and Groq accept at most this many functions. */
const MAX_FUNCTIONS = 128;
const MAX_FOUND = 8;
const SOURCES_TOKENS = 200;

type Declared = Pick<ToolView, 'name' | 'description' | 'inputSchema'>;

/**
 * A session's tools as a model gets them. Those that fit are offered as functions. The model finds
 * the others with one more function and calls them with another, so the functions never change
 * within a session, and a provider's cached prefix stays valid.
 */
export class Toolset {
  readonly functions: LanguageModelV3FunctionTool[];
  readonly hasForeignSchemas: boolean;
  private readonly deferred: readonly ToolView[];
  private readonly names: ReadonlyMap<string, string>;
  private readonly maxTokens: number;

  constructor(
    private readonly tools: readonly ToolView[],
    contextTokens: number,
    /** With this, only the core's own tools are offered as functions. */
    defersForeignSchemas = false,
  ) {
    // A small context needs a larger share, or the core's own tools would not fit.
    this.maxTokens = Math.min(contextTokens * 0.45, 3000 + contextTokens * 0.1);
    const candidates = defersForeignSchemas ? tools.filter(isBuiltIn) : tools;
    const offered = functionsFor(candidates, this.maxTokens);
    this.hasForeignSchemas = ![...offered.keys()].every(isBuiltIn);
    this.deferred = tools.filter((tool) => !offered.has(tool));
    this.functions = tools.flatMap((tool) => offered.get(tool) ?? []);
    if (this.deferred.length > 0) this.functions.push(...findingFunctions(this.deferred));
    const names = [...tools.map(({ name }) => name), SEARCH_TOOLS, CALL_TOOL];
    this.names = new Map(names.map((name) => [providerNameOf(name), name]));
  }

  has(name: string): boolean {
    return this.tools.some((tool) => tool.name === name);
  }

  /** A name that the model made up passes as it is, and is refused by the pipeline. */
  proposalOf(functionName: string, input: string): Proposal {
    const tool = this.names.get(functionName) ?? functionName;
    const args = argumentsOf(input);
    if (tool !== CALL_TOOL || !isJsonObject(args) || typeof args.name !== 'string')
      return { tool, arguments: args };
    const given = args.arguments ?? {};
    return {
      tool: this.names.get(args.name) ?? args.name,
      arguments: typeof given === 'string' ? argumentsOf(given) : given,
    };
  }

  /** This is the inverse of `proposalOf`. */
  functionCallOf(tool: string, args: unknown): { toolName: string; input: unknown } {
    if (!this.deferred.some(({ name }) => name === tool))
      return { toolName: providerNameOf(tool), input: isJsonObject(args) ? args : {} };
    const input = { name: tool, arguments: JSON.stringify(args) };
    return { toolName: providerNameOf(CALL_TOOL), input };
  }

  /** A search reads only what the model could have been offered, so it needs no gate. */
  resultOf({ tool, arguments: args }: Proposal): CallResult | undefined {
    if (tool === CALL_TOOL) return invalidArguments('name must be the name of a tool.');
    if (tool !== SEARCH_TOOLS) return undefined;
    if (!isJsonObject(args) || typeof args.query !== 'string')
      return invalidArguments('query must be some keywords.');
    const found = searchTools(this.deferred, args.query);
    let tokens = 0;
    const tools = found
      .slice(0, MAX_FOUND)
      .map(({ name, description, inputSchema }) => ({ name, description, inputSchema }))
      .filter((it, n) => (tokens += tokensIn(it)) <= this.maxTokens / 3 || n === 0);
    return success({ tools: tools as Json, furtherMatches: found.length - tools.length });
  }
}

/** Offers all of a source's tools or none. The core's tools come first, then the devices', then MCP servers'. */
function functionsFor(
  tools: readonly ToolView[],
  maxTokens: number,
): Map<ToolView, LanguageModelV3FunctionTool> {
  const offered = new Map<ToolView, LanguageModelV3FunctionTool>();
  let tokens = 0;
  for (const [, group] of [...bySource(tools)].sort(([a], [b]) => rankOf(a) - rankOf(b))) {
    // Two places stay free for the functions that find and call the rest.
    if (offered.size + group.length > MAX_FUNCTIONS - 2) continue;
    const functions = group.flatMap((tool) => {
      const made = functionOf(tool);
      return made ? [[tool, made] as const] : [];
    });
    const size = tokensIn(functions.map(([, made]) => made));
    if (tokens + size > maxTokens) continue;
    tokens += size;
    for (const [tool, made] of functions) offered.set(tool, made);
  }
  return offered;
}

/** A source is a feature of the core, an MCP server, a device, or an MCP server of a device. */
function bySource(tools: readonly ToolView[]): Map<string, ToolView[]> {
  const groups = new Map<string, ToolView[]>();
  for (const tool of tools) {
    const source = /^(mcp\.[^.]+|device(\.[^.]+){1,2}(?=\.)|[^.]*)/.exec(tool.name)?.[0] ?? '';
    groups.set(source, [...(groups.get(source) ?? []), tool]);
  }
  return groups;
}

function isBuiltIn({ name }: ToolView): boolean {
  return !/^(device|mcp)\./.test(name);
}

function rankOf(source: string): number {
  return source.startsWith('mcp.') ? 3 : source.split('.').length;
}

function functionOf(tool: Declared): LanguageModelV3FunctionTool | undefined {
  const inputSchema = portableSchemaOf(tool.inputSchema as JsonObject);
  // Some providers refuse an empty description.
  const description = tool.description.toWellFormed().trim() || tool.name;
  return (
    inputSchema && { type: 'function', name: providerNameOf(tool.name), description, inputSchema }
  );
}

function findingFunctions(deferred: readonly ToolView[]): LanguageModelV3FunctionTool[] {
  const sources = [...bySource(deferred)].map(([source, { length }]) => `${source} (${length})`);
  const taking = (properties: Record<string, string>): ToolView['inputSchema'] => ({
    properties: Object.fromEntries(
      Object.entries(properties).map(([name, it]) => [name, { type: 'string', description: it }]),
    ),
    required: Object.keys(properties),
  });
  return [
    {
      name: SEARCH_TOOLS,
      description: `Find more tools by keywords. They are of: ${cut(sources.join(', '), SOURCES_TOKENS)}.`,
      inputSchema: taking({ query: 'What the tool does, and for which device or service.' }),
    },
    {
      name: CALL_TOOL,
      description: 'Call a tool that a search has found.',
      inputSchema: taking({ name: 'As the search gave it.', arguments: 'A JSON object, as text.' }),
    },
  ].flatMap((tool) => functionOf(tool) ?? []);
}

/** What is not JSON is kept as text. The pipeline refuses that, and so the model gets to try again. */
function argumentsOf(input: string): Json {
  try {
    return input.trim() === '' ? {} : parseJson(input);
  } catch (error) {
    if (!(error instanceof UnacceptableJson)) throw error;
    return input;
  }
}
