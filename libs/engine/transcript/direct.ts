import {
  MAX_CALLS_PER_STEP,
  textOf,
  type CallView,
  type Proposal,
  type ToolView,
} from '#libs/contracts';
import { MAX_DEPTH, UnacceptableJson, depthOf, parseJson } from '#libs/platform/json';
import type { History } from './history';
import type { Step } from './transcript';

const CALL = /^\/call(?:\s+(\S+)\s*(.*))?$/s;

/** The whole output is in the run; the reply quotes only this much of each. */
const QUOTED_LENGTH = 4000;

/** The results of these tools can quote memories or other sessions. A child run may have searched. */
const QUOTING_TOOLS = ['memory.search', 'memory.read', 'conversation.search', 'delegate.run'];

const HELP = `I am the direct agent. I need no model, and I do exactly what you type:

  /tools                         list this session's tools
  /call <tool> <JSON arguments>  call one; several such lines are proposed together

To talk to a model, start the server with THROUGHLINE_MODEL=<provider>/<id> and that provider's
key. The providers are openai, anthropic, google, openrouter and ollama. Then open a new session.`;

/** The direct agent has no model: the user's message is the plan, and the outcomes are the reply. */
export function directStep({ entries }: History, tools: readonly ToolView[]): Step {
  const lastStep = entries.findLastIndex(({ role }) => role === 'assistant');
  const outcomes = entries[lastStep]?.calls.map(storedOutcome) ?? [];
  const messages = entries.slice(lastStep + 1).map(({ content }) => content);
  const { text, proposals } =
    messages.length > 0 ? interpret(messages.join('\n'), tools) : reply('');
  return { text: [...outcomes, text].filter(Boolean).join('\n'), proposals };
}

/** Returns the message that makes the direct agent propose this one call. */
export function callLine({ tool, arguments: args }: Proposal): string {
  if (!/^[\w.-]+$/.test(tool))
    throw new Error(`${JSON.stringify(tool)} is not the name of a tool.`);
  if (depthOf(args) > MAX_DEPTH)
    throw new Error(`The arguments are nested deeper than ${MAX_DEPTH}.`);
  return `/call ${tool} ${JSON.stringify(args)}`;
}

export function interpret(message: string, tools: readonly ToolView[]): Step {
  if (message.trim() === '/tools')
    return reply(tools.map(describeTool).join('\n') || 'This session has no tools.');

  const proposals: Proposal[] = [];
  for (const [index, line] of message.split(/\r\n?|\n/).entries()) {
    const match = CALL.exec(line.trim());
    if (!match) continue;
    const [, tool, json] = match;
    if (!tool)
      return reply(
        `Nothing was called: line ${index + 1} names no tool. Write /call <tool> <JSON arguments>.`,
      );
    try {
      proposals.push({ tool, arguments: json ? parseJson(json) : {} });
    } catch (error) {
      if (!(error instanceof UnacceptableJson)) throw error;
      return reply(
        `Nothing was called: the text after the tool's name on line ${index + 1} ${error.message}.`,
      );
    }
  }
  if (proposals.length > MAX_CALLS_PER_STEP) {
    return reply(`Nothing was called: a message may hold at most ${MAX_CALLS_PER_STEP} calls.`);
  }
  return proposals.length > 0 ? { text: '', proposals } : reply(HELP);
}

/** Tells whether a reply may be the direct agent's, with a result in it that is stored by reference. */
export function mayQuoteSearch(reply: string): boolean {
  return QUOTING_TOOLS.some((tool) => reply.includes(`${tool} succeeded: `));
}

export function withoutSearchResults(reply: string): string {
  return reply
    .split('\n')
    .map((line) => {
      const tool = QUOTING_TOOLS.find((it) => line.startsWith(`${it} succeeded: `));
      return tool ? `${tool} succeeded.` : line;
    })
    .join('\n');
}

/** Puts `output` into the reply in place of the stored result, which version 0.1 quoted in full. */
export function withSearchResult(reply: string, stored: CallView, output: unknown): string {
  const quotes = [storedOutcome(stored), describeOutcome(stored)];
  const resolved = describeOutcome({ ...stored, output });
  return reply
    .split('\n')
    .map((line) => (quotes.includes(line) ? resolved : line))
    .join('\n');
}

/** Search results are stored by reference, so that the reply holds no copy of what was found. */
function storedOutcome(call: CallView): string {
  return QUOTING_TOOLS.includes(call.tool) && (call.memoryIds?.length || call.sessionIds?.length)
    ? `${call.tool} succeeded: [the result of ${call.id}]`
    : describeOutcome(call);
}

function reply(text: string): Step {
  return { text, proposals: [] };
}

function describeTool({ name, effect, description }: ToolView): string {
  return `${name} (${effect})${description && `: ${quote(description, 200)}`}`;
}

function describeOutcome({ tool, outcome, code, output, error, artifact }: CallView): string {
  const detail = quote(error ?? textOf(output), QUOTED_LENGTH);
  const whole = artifact ? ` The whole is the artifact ${artifact.id}.` : '';
  return `${quote(tool, 200)} ${outcome ?? 'open'}${code ? ` (${code})` : ''}: ${detail}${whole}`;
}

function quote(text: string, length: number): string {
  return text.length > length
    ? `${text.slice(0, length)}… [${text.length - length} more characters]`
    : text;
}
