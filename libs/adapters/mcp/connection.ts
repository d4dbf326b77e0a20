import { readFileSync } from 'node:fs';
import {
  Client,
  ProtocolError,
  SseError,
  type Progress,
  type Tool,
  type Transport,
} from '@modelcontextprotocol/client';
import { z } from 'zod';
import { MAX_CALL_TIMEOUT_MS, textOf, withoutBinaries } from '#libs/contracts';
import { abortScope, untilAborted } from '#libs/platform/concurrency';
import { isJsonObject, type Json, type JsonObject } from '#libs/platform/json';
import { messageOf } from '#libs/platform/logging';
import type { McpEndpoint } from '#libs/settings';
import { AnswerLost } from './failures';
import {
  explained,
  fallbackAfter,
  firstHandshake,
  transportFor,
  type Handshake,
} from './handshake';
import type { McpTool } from './offers';

const MAX_PAGES = 64;
const STDERR_TAIL_LENGTH = 500;

/** Some older servers never answer the request that asks for their versions. */
const PROBE_MS = 5000;

/** This is half of the time that a server has to start, so that the fallback has the other half. */
const FIRST_HANDSHAKE_MS = 60_000;

// The SDK's own schemas would refuse a whole list for one tool, and compile each output schema.
const toolPage = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });
const toolResult = z.object({
  content: z.array(z.custom<Json>()).catch([]),
  structuredContent: z.custom<Json>().optional(),
  isError: z.boolean().catch(false),
});

export interface CallContext {
  readonly signal: AbortSignal;
  readonly progress: (text: string) => void;
}

/** One connection to an MCP server. A local server's process lives as long as its connection. */
export class Connection {
  private client: Client;
  private transport: Transport | undefined;
  private readonly ending = new AbortController();
  readonly closed: AbortSignal = this.ending.signal;
  stderrTail = '';

  constructor(
    private readonly endpoint: McpEndpoint,
    private readonly onToolsChanged: () => void,
  ) {
    this.client = this.newClient();
  }

  async open(signal: AbortSignal, probeMs = PROBE_MS): Promise<void> {
    const first = firstHandshake(this.endpoint, probeMs);
    try {
      await this.connect(first, { signal, timeout: FIRST_HANDSHAKE_MS });
    } catch (error) {
      const fallback = signal.aborted ? undefined : fallbackAfter(first, error);
      if (!fallback) throw explained(error);
      await this.disconnect();
      this.client = this.newClient();
      await this.connect(fallback, until(signal)).catch((second: unknown) => {
        throw explained(fallback.transport === first.transport ? second : error);
      });
    }
    this.client.onclose = () => {
      this.ending.abort();
    };
    // The SSE transport would open a new stream by itself, on which no answer of the old one comes.
    this.client.onerror = (error) => {
      if (error instanceof SseError) void this.close();
    };
    if (!this.client.transport) this.ending.abort();
  }

  async listTools(signal: AbortSignal): Promise<unknown[]> {
    const tools: unknown[] = [];
    if (!this.client.getServerCapabilities()?.tools) return tools;
    let cursor: string | null | undefined;
    for (let pages = 0; pages === 0 || (cursor && pages < MAX_PAGES); pages += 1) {
      const request = { method: 'tools/list', params: cursor ? { cursor } : {} };
      const page = await this.client.request(request, toolPage, until(signal));
      tools.push(...page.tools);
      cursor = page.nextCursor;
    }
    return this.needsHeaders(tools) ? this.withValidHeaders(tools, signal) : tools;
  }

  /** A failure that the server reports is thrown as a plain error. */
  async call(tool: McpTool, args: JsonObject, { signal, progress }: CallContext): Promise<Json> {
    const onprogress = ({ message, progress: done, total }: Progress): void => {
      progress(message ?? (total ? `${done} of ${total}` : String(done)));
    };
    const params = { name: tool.ownName, arguments: args };
    const options = { ...until(signal), onprogress };
    const toolDefinition = { name: tool.ownName, inputSchema: tool.offer.inputSchema } as Tool;
    const answer = this.needsHeaders(toolDefinition)
      ? this.client
          .callTool(params, { ...options, toolDefinition })
          .then((it) => toolResult.parse(it))
      : this.client.request({ method: 'tools/call', params }, toolResult, options);
    const { content, structuredContent, isError } = await answer.catch((error: unknown) => {
      if (error instanceof ProtocolError) throw error;
      throw new AnswerLost(`The MCP server gave no answer (${messageOf(error)}).`);
    });
    if (!isError) return { content, ...(structuredContent !== undefined && { structuredContent }) };
    const reason = content.length > 0 && textOf(withoutBinaries({ content }));
    throw new Error(reason || 'The tool failed, and gave no reason.');
  }

  async close(): Promise<void> {
    this.ending.abort();
    await this.disconnect();
  }

  private newClient(): Client {
    const onChanged = this.onToolsChanged;
    // In the current version of the protocol, a server reports changes only to a subscriber.
    const listChanged = { tools: { autoRefresh: false, debounceMs: 0, onChanged } };
    const client = new Client(
      { name: 'throughline', version: ownVersion() },
      { listChanged, logger: {} },
    );
    // Older servers also report changes without having said that they would.
    client.setNotificationHandler('notifications/tools/list_changed', onChanged);
    return client;
  }

  private async connect(handshake: Handshake, options: ReturnType<typeof until>): Promise<void> {
    this.stderrTail = '';
    this.transport = transportFor(handshake, this.endpoint, (text) => {
      this.stderrTail = (this.stderrTail + text).slice(-STDERR_TAIL_LENGTH);
    });
    this.client.setVersionNegotiation(handshake.versions);
    // The SDK ignores the signal while it negotiates versions or waits for an SSE endpoint.
    const { signal, end } = abortScope(options.signal);
    await Promise.race([
      this.client.connect(this.transport, options),
      untilAborted(signal),
    ]).finally(end);
    options.signal.throwIfAborted();
  }

  /** The client knows its transport only once the version is settled. */
  private async disconnect(): Promise<void> {
    await (this.client.transport ? this.client : this.transport)?.close();
  }

  /** A schema can ask for arguments to be repeated as HTTP headers, which only the SDK's own methods do. */
  private needsHeaders(listed: unknown): boolean {
    return (
      this.endpoint.url !== undefined &&
      this.client.getProtocolEra() === 'modern' &&
      JSON.stringify(listed).includes('"x-mcp-header"')
    );
  }

  /** The SDK's list leaves out a tool that asks for headers which cannot be sent. */
  private async withValidHeaders(tools: unknown[], signal: AbortSignal): Promise<unknown[]> {
    const valid = await this.client
      .listTools(undefined, { ...until(signal), cacheMode: 'bypass' })
      .catch(() => undefined);
    const names = new Set<unknown>(valid?.tools.map(({ name }) => name));
    return valid ? tools.filter((tool) => isJsonObject(tool) && names.has(tool.name)) : tools;
  }
}

/** The signal decides when to give up, not the SDK's default of a minute. */
function until(signal: AbortSignal): { signal: AbortSignal; timeout: number } {
  return { signal, timeout: MAX_CALL_TIMEOUT_MS };
}

function ownVersion(): string {
  return (JSON.parse(readFileSync(require.resolve('#package'), 'utf8')) as { version: string })
    .version;
}
