import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import {
  AnswerLost,
  MarkerGuard,
  MarkerRefused,
  McpServer,
  ServerUnreachable,
  ToolChanged,
  vetOffers,
  type McpTool,
} from '#libs/adapters/mcp';
import type { CallResult, Scope, Tool } from '#libs/contracts';
import { resultOf, serverTool, toolError, unavailable } from '#libs/engine';
import { SchemaChecker } from '#libs/engine/schemas';
import { Inspection } from '#libs/identity';
import { SharedChecks, atMost } from '#libs/platform/concurrency';
import { MAX_DEPTH, depthOf, parseJson, type Json } from '#libs/platform/json';
import { Log, messageOf } from '#libs/platform/logging';
import { CoreSecrets, Settings, inTurn, redacted, redactorFor } from '#libs/settings';
import { LargeOutputs } from '../ports';
import { Unanswered, type Invocation, type Performer } from './performer';

/** A session that opens waits this long for a server's first list, and for a fresh one. */
const FIRST_LIST_MS = 10_000;
const FRESH_LIST_MS = 1500;

interface Source {
  readonly server: McpServer;
  readonly started: Promise<void>;
  readonly redact: (text: string) => string;
}

/** Each node has its own connections to the configured MCP servers, and its own processes. */
@Injectable()
export class McpServers implements Performer, OnModuleDestroy {
  private readonly sources = new Map<string, Source>();
  private readonly guard = new MarkerGuard();
  private readonly listings = new SharedChecks<boolean>();
  private readonly vetted = new WeakMap<readonly McpTool[], Promise<Tool[]>>();

  constructor(
    settings: Settings,
    inspection: Inspection,
    secrets: CoreSecrets,
    private readonly schemas: SchemaChecker,
    private readonly outputs: LargeOutputs,
    private readonly log: Log,
  ) {
    for (const [name, config] of inspection.isOn ? [] : settings.mcpServers) {
      const redact = this.guard.observing(inTurn(secrets.redact, redactorFor(config)));
      const server = new McpServer(name, config, {
        onToolsChanged: () => undefined,
        onTrouble: (trouble, stderrTail) => {
          log.warn('an MCP server is in trouble', { server: name, trouble: redact(trouble) });
          // The server's stderr may hold what a user wrote, so it is logged only for debugging.
          if (stderrTail)
            log.debug('an MCP server said', { server: name, text: redact(stderrTail) });
        },
      });
      this.sources.set(name, { server, redact, started: server.start(FIRST_LIST_MS) });
    }
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.all([...this.sources.values()].map(({ server }) => server.stop()));
  }

  /** Asks the servers that `scopes` cover, or all. An unreachable one keeps its last tools. */
  async discover(scopes?: readonly Scope[]): Promise<Tool[]> {
    const wanted = [...this.sources.values()].filter(
      ({ server }) => scopes?.some((scope) => scope.startsWith(`mcp.${server.name}.`)) ?? true,
    );
    const lists = wanted.map(async ({ server, started, redact }) => {
      await started;
      await atMost(
        FRESH_LIST_MS,
        this.listings.run(server.name, () => server.refresh()),
      );
      const tools = this.vetted.get(server.tools) ?? this.usable(server, redact);
      this.vetted.set(server.tools, tools);
      return tools;
    });
    return (await Promise.all(lists)).flat();
  }

  async perform(invocation: Invocation): Promise<CallResult> {
    const { session, tool, arguments: args, signal, progress } = invocation;
    const source = tool.server && this.sources.get(tool.server.name);
    if (!source)
      return unavailable('tool.not_registered', 'The core no longer has this MCP server.');
    const { server, redact } = source;
    try {
      this.guard.check(tool.effect, args);
      const output = await server.call(tool.server.tool, tool.server.contract, args, {
        signal,
        progress: (text) => {
          progress(redact(text));
        },
      });
      const origin = { kind: 'mcp', id: server.name } as const;
      return await this.outputs.keep(session, origin, storable(output, redact));
    } catch (error) {
      if (error instanceof MarkerRefused) return toolError(error.message);
      const why = redact(messageOf(error));
      if (error instanceof ServerUnreachable) return unavailable('tool.server_unreachable', why);
      if (error instanceof ToolChanged) return unavailable('tool.not_registered', why);
      // We leave out the cause, which may quote the server without the label for untrusted text.
      if (error instanceof AnswerLost || signal.aborted)
        throw new Unanswered('The MCP server gave no answer.');
      return resultOf({ ok: false, error: why });
    }
  }

  private async usable(
    { name: server, offers }: McpServer,
    redact: Source['redact'],
  ): Promise<Tool[]> {
    const { usable, leftOut } = await vetOffers(offers, this.schemas);
    for (const why of leftOut) this.log.warn('left out an MCP tool', { server, ...why });
    return usable
      .map((offer) => ({
        ...serverTool(server, offer),
        description: redact(offer.description),
        inputSchema: redacted(offer.inputSchema, redact),
      }))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  }
}

function storable(output: Json, redact: Source['redact']): Json {
  if (depthOf(output) >= MAX_DEPTH)
    return `The tool ran, but its output is nested over ${MAX_DEPTH} levels deep.`;
  // The round trip through text keeps a number that has overflowed out of the log.
  return parseJson(JSON.stringify(redacted(output, redact)));
}
