import { once } from 'node:events';
import { Background, Doorbell, backoff, pause, scopeWithin } from '#libs/concurrency';
import type { Json, JsonObject } from '#libs/json';
import { messageOf } from '#libs/logging';
import { contractOf, type ToolOffer } from '#libs/protocol';
import type { CallContext, Connection } from './connection';
import { ServerUnreachable, ToolChanged } from './failures';
import { toolsOf, type McpTool } from './offers';
import type { ServerConfig } from './server-config';

/** Long enough for a server that must first be downloaded. */
const START_WITHIN_MS = 120_000;
const LONGEST_BACKOFF_MS = 30_000;
const WAIT_FOR_RESTART_MS = 10_000;

export interface McpListener {
  readonly onToolsChanged: () => void;
  /** `lastWords` come from the server itself, and may hold its secrets. */
  readonly onTrouble: (trouble: string, lastWords: string) => void;
}

/** Keeps one MCP server running or connected, for as long as it takes, and calls its tools. */
export class McpServer {
  private tools: readonly McpTool[] = [];
  private connection: Connection | undefined;
  private readonly attempts = new Doorbell();
  private readonly background: Background;

  constructor(
    readonly name: string,
    private readonly config: ServerConfig,
    private readonly listener: McpListener,
  ) {
    this.background = new Background((error) => {
      listener.onTrouble(messageOf(error), '');
    });
  }

  /** As last listed. They outlast a crash, since the server will most likely be back with them. */
  get offers(): ToolOffer[] {
    return this.tools.map(({ offer }) => offer);
  }

  /** Resolves once the first attempt has succeeded or failed, or after `waitMs`. */
  start(waitMs: number): Promise<void> {
    this.background.run(async () => {
      const { signal } = this.background;
      for (let failures = 0; !signal.aborted; failures += 1) {
        const began = Date.now();
        await this.attend(signal);
        if (Date.now() - began > LONGEST_BACKOFF_MS) failures = 0;
        await pause(backoff(failures, 250, LONGEST_BACKOFF_MS), signal);
      }
    });
    return this.attempts.wait(0, waitMs, this.background.signal);
  }

  stop(): Promise<void> {
    return this.background.stop();
  }

  async call(offer: ToolOffer, args: JsonObject, context: CallContext): Promise<Json> {
    const connection = await this.checked(context.signal);
    const tool = this.tools.find((it) => it.offer.name === offer.name);
    if (!tool || contractOf(tool.offer) !== contractOf(offer))
      throw new ToolChanged(`The MCP server ${this.name} no longer offers this tool as it did.`);
    return connection.call(tool.ownName, args, context);
  }

  /** Lists the tools once more. That also finds a dead connection while nothing is at stake. */
  private async checked(signal: AbortSignal): Promise<Connection> {
    const giveUpAt = Date.now() + WAIT_FOR_RESTART_MS;
    while (Date.now() < giveUpAt && !signal.aborted) {
      const [seen, connection] = [this.attempts.rings, this.connection];
      try {
        if (connection) return await this.list(connection, signal);
      } catch {
        signal.throwIfAborted();
        await connection?.close();
      }
      await this.attempts.wait(seen, giveUpAt - Date.now(), signal);
    }
    throw new ServerUnreachable(`The MCP server ${this.name} cannot be reached.`);
  }

  /** The life of one connection. */
  private async attend(stopping: AbortSignal): Promise<void> {
    // Loaded on first use: the SDK is a large part of start-up time and memory.
    const { Connection } = await import('./connection.js');
    const connection: Connection = new Connection(this.config, () => {
      this.background.run(() => this.list(connection, connection.closed));
    });
    const starting = scopeWithin(stopping);
    const impatience = setTimeout(starting.end, START_WITHIN_MS);
    let trouble = 'has stopped';
    try {
      await connection.open(starting.signal);
      this.connection = await this.list(connection, starting.signal);
      this.attempts.ring();
      if (!connection.closed.aborted) await once(connection.closed, 'abort', { signal: stopping });
    } catch (error) {
      trouble = `did not start (${starting.signal.aborted ? 'no answer' : messageOf(error)})`;
    }
    clearTimeout(impatience);
    starting.end();
    this.connection = undefined;
    await connection.close();
    if (!stopping.aborted) this.listener.onTrouble(trouble, connection.lastWords.trim());
    this.attempts.ring();
  }

  private async list(connection: Connection, signal: AbortSignal): Promise<Connection> {
    const { tools, malformed } = toolsOf(await connection.listTools(signal), this.config);
    if (malformed > 0 && connection !== this.connection)
      this.listener.onTrouble(`lists ${malformed} tools without a name or an inputSchema`, '');
    if (JSON.stringify(tools) !== JSON.stringify(this.tools)) {
      this.tools = tools;
      this.listener.onToolsChanged();
    }
    return connection;
  }
}
