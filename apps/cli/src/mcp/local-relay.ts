import type { Proposal, ToolView, Via } from '#libs/contracts';
import { toolsUnder } from '#libs/device';
import { callLine, coreResult } from '#libs/engine';
import { Background, pause } from '#libs/platform/concurrency';
import type { Connection } from '../connection';
import { LocalDevice } from '../device/local-device';
import { PROGRAM, complain } from '../terminal';
import type { Progress } from './answers';

const POLL_MS = 200;
const CANCELLED = coreResult('cancelled', 'run.ended', 'The run was cancelled.');
const APPROVER = `the person, who decides with "${PROGRAM} edge approvals" on this machine`;

/** Runs the gateway's requests under this device's delegation. It cannot resolve an approval. */
export class LocalRelay {
  private found: LocalDevice | undefined;
  private readonly advancing = new Map<string, AbortController>();
  private readonly background = new Background(complain);

  constructor(
    private readonly connection: Connection,
    private readonly slug: string | undefined,
  ) {}

  async device(): Promise<{ id: string; slug: string; tools: ToolView[] }> {
    const device = await this.localDevice();
    const delegation = await device.home.delegation();
    const tools = toolsUnder(delegation, await device.tools());
    return { id: delegation.deviceId, slug: delegation.slug, tools };
  }

  /** Returns the run's id, which serves as the handle. */
  async begin({ tool, arguments: args }: Proposal, via: Via): Promise<string> {
    const device = await this.localDevice();
    const content = callLine({ tool: device.fullNameOf(tool), arguments: args });
    const trust = 'EXTERNAL_UNTRUSTED';
    return device.runner.begin({ content, engine: 'direct', mode: 'ask', trust, via });
  }

  /** Waits until the call has ended or was handed to the core. An abort ends only the wait. */
  async follow(runId: string, signal: AbortSignal): Promise<Progress | { coreRunId: string }> {
    const { runner } = await this.localDevice();
    for (;;) {
      const { id: handle, calls, origin, ending } = await runner.find(runId);
      const [call] = calls;
      if (!origin.via) throw new Error('This is not the handle of a request of an MCP host.');
      const known = { handle, route: 'local', tool: call?.tool } as const;
      const { coreRunId, refusal } = call?.handOver ?? {};
      if (coreRunId) return { coreRunId };
      if (refusal)
        return { ...known, result: coreResult('cancelled', 'call.handed_over', refusal) };
      // A run can fail after its call has ended, and the host must then hear the call's outcome.
      const wasCutShort = !call?.result || call.result.outcome === 'cancelled';
      if (ending?.type === 'run.failed' && wasCutShort)
        return { ...known, result: coreResult('failed', ending.data.code, ending.data.detail) };
      if (ending && !call?.handOver) return { ...known, result: call?.result ?? CANCELLED };
      if (!ending) this.advance(handle);
      const waitingFor = call?.approval?.status === 'pending' ? APPROVER : 'the result';
      if (signal.aborted) return { ...known, waitingFor };
      await pause(POLL_MS, signal);
    }
  }

  async cancel(runId: string): Promise<void> {
    this.advancing.get(runId)?.abort();
    await (await this.localDevice()).runner.cancel(runId);
  }

  /** Aborts running calls. Calls that wait for approval stay in the queue. */
  async close(): Promise<void> {
    for (const work of this.advancing.values()) work.abort();
    await this.background.stop();
    await this.found?.close();
  }

  private advance(runId: string): void {
    if (this.advancing.has(runId) || this.background.signal.aborted) return;
    const work = new AbortController();
    this.advancing.set(runId, work);
    this.background.run(async () =>
      (await this.localDevice()).runner
        .advance(runId, work.signal)
        .finally(() => this.advancing.delete(runId)),
    );
  }

  private async localDevice(): Promise<LocalDevice> {
    const device = this.found ?? (await LocalDevice.find(this.connection, this.slug));
    return (this.found ??= device);
  }
}
