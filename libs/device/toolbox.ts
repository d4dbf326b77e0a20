import {
  AnswerLost,
  McpServer,
  type MarkerGuard,
  type McpListener,
  type McpTool,
} from '#libs/adapters/mcp';
import { OutcomeUnknown, type LocalTool } from '#libs/client';
import {
  MAX_HELLO_BYTES,
  MAX_TOOLS_PER_DEVICE,
  contractOf,
  toolOffer,
  type ToolOffer,
} from '#libs/contracts';
import { schemaProblem } from '#libs/engine/schemas';
import { Wakeup } from '#libs/platform/concurrency';
import { digestOf, jsonBytes } from '#libs/platform/json';
import type { DataFolder, Redact, ServerConfig } from '#libs/settings';
import { guarded, redacting } from './redacting';

/** The tools may take this much of a hello frame. The rest is for the token and unsettled calls. */
const ROOM_BYTES = MAX_HELLO_BYTES - 128 * 1024;

/** A server that takes longer is offered as it was last seen, and its calls wait for it. */
const WAIT_FOR_SERVERS_MS = 10_000;

/** Holds the tools that this machine lends: its own, and those of its MCP servers as they change. */
export class Toolbox {
  /** The list has only tools that the core would accept, because one bad tool fails the whole hello. */
  tools: readonly LocalTool[] = [];
  readonly changes = new Wakeup();
  private servers: readonly McpServer[] = [];
  private readonly reported = new Set<string>();

  constructor(
    private readonly own: readonly LocalTool[],
    private readonly configs: ReadonlyMap<string, ServerConfig>,
    private readonly folder: DataFolder,
    private readonly redact: Redact,
    private readonly guard: MarkerGuard,
    private readonly report: (message: string) => void,
  ) {}

  async open(): Promise<void> {
    this.servers = await Promise.all(
      [...this.configs].map(([name, config]) => this.supervise(name, config)),
    );
    this.gather();
    await Promise.all(this.servers.map((server) => server.start(WAIT_FOR_SERVERS_MS)));
  }

  async close(): Promise<void> {
    await Promise.all(this.servers.map((server) => server.stop()));
  }

  /** A call that was handed off to this machine must find its tool in the very first hello. */
  private async supervise(name: string, config: ServerConfig): Promise<McpServer> {
    const { env: _env, headers: _headers, ...identity } = config;
    const file = `mcp/${digestOf([name, identity]).slice(0, 16)}.json`;
    const lastSeen = await this.folder
      .read(file)
      .then((text) => JSON.parse(text ?? '[]') as McpTool[])
      .catch(() => []);
    const reportedAt = new Map<string, number>();
    const listener: McpListener = {
      onToolsChanged: () => {
        this.gather();
        this.folder.write(file, JSON.stringify(server.tools)).catch(() => undefined);
      },
      onTrouble: (trouble, stderrTail) => {
        const message = this.redact(
          `The MCP server ${name} ${trouble}.${stderrTail && ` It said: ${stderrTail}`}`,
        );
        // A server that never starts is retried for ever, so we report each message once a minute.
        if (Date.now() - (reportedAt.get(message) ?? 0) > 60_000) this.report(message);
        if (reportedAt.size > 100) reportedAt.clear();
        reportedAt.set(message, Date.now());
      },
    };
    const server = new McpServer(name, config, listener, lastSeen);
    return server;
  }

  private gather(): void {
    const lent = this.servers.flatMap((server) =>
      server.offers.map((it) => guarded(lend(server, it), this.guard)),
    );
    const redact = this.guard.observing(this.redact);
    const tools: LocalTool[] = [];
    let bytes = 0;
    for (const tool of [...this.own, ...lent].map((it) => redacting(it, redact))) {
      const problem = problemWith(tool.offer, tools, ROOM_BYTES - bytes);
      if (problem) {
        this.reportOnce(`Left out the tool ${tool.offer.name}: ${problem}`);
      } else {
        tools.push(tool);
        bytes += jsonBytes(tool.offer) + 1;
      }
    }
    const offersOf = (it: readonly LocalTool[]): string =>
      JSON.stringify(it.map(({ offer }) => offer));
    if (offersOf(tools) === offersOf(this.tools)) return;
    this.tools = tools;
    this.changes.notify();
  }

  private reportOnce(message: string): void {
    if (!this.reported.has(message)) this.report(message);
    this.reported.add(message);
  }
}

function lend(server: McpServer, offer: ToolOffer): LocalTool {
  return {
    offer: { ...offer, name: `${server.name}.${offer.name}` },
    run: (args, context) =>
      server.call(offer.name, contractOf(offer), args, context).catch((error: unknown) => {
        throw error instanceof AnswerLost ? new OutcomeUnknown(error.message) : error;
      }),
  };
}

function problemWith(
  offer: ToolOffer,
  taken: readonly LocalTool[],
  room: number,
): string | undefined {
  const [issue] = toolOffer.safeParse(offer).error?.issues ?? [];
  if (issue) return `its ${issue.path.join('.')} is not valid (${issue.message}).`;
  const problem = schemaProblem(offer.inputSchema);
  if (problem) return `its inputSchema ${problem}`;
  if (taken.some((it) => it.offer.name === offer.name)) return 'another tool has that name.';
  if (taken.length >= MAX_TOOLS_PER_DEVICE || jsonBytes(offer) > room)
    return `a device offers at most ${MAX_TOOLS_PER_DEVICE} tools, in ${ROOM_BYTES} bytes.`;
  return undefined;
}
