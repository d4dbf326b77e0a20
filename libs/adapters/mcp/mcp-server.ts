import { once } from 'node:events';
import { contractOf, type ToolOffer } from '#libs/contracts';
import { Background, Wakeup, abortScope, atMost, backoff, pause } from '#libs/platform/concurrency';
import type { Json, JsonObject } from '#libs/platform/json';
import { messageOf } from '#libs/platform/logging';
import type { ServerConfig } from '#libs/settings';
import type { CallContext, Connection } from './connection';
import { ServerUnreachable, ToolChanged } from './failures';
import { toolsOf, type McpTool } from './offers';

/** This is long enough for a server that must first be downloaded. */
const START_WITHIN_MS = 120_000;
const LIST_WITHIN_MS = 10_000;
const SHORTEST_BACKOFF_MS = 250;
const LONGEST_BACKOFF_MS = 30_000;

export interface McpListener {
  readonly onToolsChanged: () => void;
  /** `stderrTail` comes from the server itself, and may hold its secrets. */
  readonly onTrouble: (trouble: string, stderrTail: string) => void;
}

export class McpServer {
  private connection: Connection | undefined;
  private callsInFlight = 0;
  private readonly attempts = new Wakeup();
  /** This is notified when a caller needs the server, which ends the wait before a restart. */
  private readonly wanted = new Wakeup();
  private readonly background: Background;

  constructor(
    readonly name: string,
    private readonly config: ServerConfig,
    private readonly listener: McpListener,
    /** The tools as last listed. They are kept after a crash, because the server will most likely offer them again. */
    public tools: readonly McpTool[] = [],
  ) {
    this.background = new Background((error) => {
      listener.onTrouble(messageOf(error), '');
    });
  }

  get offers(): ToolOffer[] {
    return this.tools.map(({ offer }) => offer);
  }

  /** Resolves once the first attempt has succeeded or failed, or after `waitMs`. */
  start(waitMs: number): Promise<void> {
    this.background.run(async () => {
      const { signal } = this.background;
      for (let failures = 0; !signal.aborted; failures += 1) {
        const [began, seen] = [Date.now(), this.wanted.count];
        await this.runConnection(signal);
        if (Date.now() - began > LONGEST_BACKOFF_MS) failures = 0;
        await pause(SHORTEST_BACKOFF_MS, signal);
        const delayMs = backoff(failures, SHORTEST_BACKOFF_MS, LONGEST_BACKOFF_MS);
        await this.wanted.wait(seen, delayMs, signal);
      }
    });
    return this.attempts.wait(0, waitMs, this.background.signal);
  }

  stop(): Promise<void> {
    return this.background.stop();
  }

  /** Brings `tools` up to date, and says whether the server was reached. */
  refresh(signal = this.background.signal): Promise<boolean> {
    return succeeds(this.liveConnection(signal));
  }

  async call(
    name: string,
    contract: string,
    args: JsonObject,
    context: CallContext,
  ): Promise<Json> {
    const connection = await this.liveConnection(context.signal);
    const tool = this.tools.find(({ offer }) => offer.name === name);
    if (!tool || contractOf(tool.offer) !== contract)
      throw new ToolChanged(`The MCP server ${this.name} no longer offers this tool as it did.`);
    this.callsInFlight += 1;
    return connection.call(tool, args, context).finally(() => (this.callsInFlight -= 1));
  }

  /**
   * Lists the tools again, which detects a dead or hung server before a call is sent to it. Such a
   * server is restarted once, without delay.
   */
  private async liveConnection(signal: AbortSignal): Promise<Connection> {
    const [seen, connection] = [this.attempts.count, this.connection];
    if (connection && (await this.answers(connection, signal))) return connection;
    if (!signal.aborted) await connection?.close();
    this.wanted.notify();
    await this.attempts.wait(seen, START_WITHIN_MS, signal);
    if (this.connection?.closed.aborted === false && !signal.aborted) return this.connection;
    throw new ServerUnreachable(`The MCP server ${this.name} cannot be reached.`);
  }

  /** A server that works on another call may be merely busy, and is waited for. */
  private async answers(connection: Connection, signal: AbortSignal): Promise<boolean> {
    const listing = succeeds(this.list(connection, signal));
    for (;;) {
      const wasBusy = this.callsInFlight > 0;
      if (await atMost(LIST_WITHIN_MS, listing)) return listing;
      if (!wasBusy) return false;
    }
  }

  private async runConnection(stopping: AbortSignal): Promise<void> {
    // The SDK is loaded on first use, because it adds much to start-up time and memory.
    const { Connection } = await import('./connection.js');
    const connection: Connection = new Connection(this.config, () => {
      this.background.run(() => this.list(connection, connection.closed));
    });
    const starting = abortScope(stopping);
    const timeout = setTimeout(starting.end, START_WITHIN_MS);
    let trouble = 'has stopped';
    try {
      await connection.open(starting.signal);
      await this.list(connection, starting.signal);
      this.connection = connection;
      this.attempts.notify();
      if (!connection.closed.aborted) await once(connection.closed, 'abort', { signal: stopping });
    } catch (error) {
      trouble = `did not start (${starting.signal.aborted ? 'no answer' : messageOf(error)})`;
      this.attempts.notify();
    }
    clearTimeout(timeout);
    starting.end();
    this.connection = undefined;
    await connection.close();
    if (!stopping.aborted) this.listener.onTrouble(trouble, connection.stderrTail.trim());
  }

  private async list(connection: Connection, signal: AbortSignal): Promise<void> {
    const { tools, remarks } = toolsOf(await connection.listTools(signal), this.config);
    if (connection !== this.connection)
      for (const remark of remarks) this.listener.onTrouble(remark, '');
    if (JSON.stringify(tools) === JSON.stringify(this.tools)) return;
    this.tools = tools;
    this.listener.onToolsChanged();
  }
}

async function succeeds(work: Promise<unknown>): Promise<boolean> {
  const [{ status }] = await Promise.allSettled([work]);
  return status === 'fulfilled';
}
