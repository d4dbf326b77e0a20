import { setMaxListeners } from 'node:events';
import { randomBytes } from 'node:crypto';
import { AgentFailure } from '#libs/adapters/model';
import type { LocalTool } from '#libs/client';
import type { Failure, Mode, Trust, Via } from '#libs/contracts';
import {
  History,
  cancelRun,
  directStep,
  effortLeft,
  failRun,
  isInFlight,
  localAddressOf,
  localRunIdAt,
  openCalls,
  recordStep,
  resolveApproval,
  settleCall,
  toTrail,
  toolPrefixOf,
  tooManySteps,
  type ApprovalAnswer,
  type LocalRun,
  type TrailEvent,
} from '#libs/engine';
import { KeyedMutex } from '#libs/platform/concurrency';
import { jsonBytes } from '#libs/platform/json';
import { OfflineRefusal, type DeviceHome } from './home';
import { advanceLocalCalls, endInterruptedCalls, expireOverdue } from './local-decisions';
import { newMessageId, toolsUnder, type LocalModel } from './local-model';
import { MAX_CONTENT_BYTES, perform } from './perform';
import { THIS_PROCESS, isAttended } from './processes';
import { TrailFolder } from './trail-folder';

export interface RunRequest {
  readonly content: string;
  readonly engine: LocalRun['engine'];
  readonly mode?: Mode;
  readonly trust: Trust;
  readonly via?: Via;
}

/** Begins runs under the device's delegation, and takes them forward until they end or must wait. */
export class OfflineRunner {
  readonly trail: TrailFolder;
  private readonly mutex = new KeyedMutex();

  constructor(
    private readonly home: DeviceHome,
    private readonly tools: () => Promise<readonly LocalTool[]>,
    private readonly model: () => Promise<LocalModel> = noModel,
  ) {
    this.trail = new TrailFolder(home);
  }

  async begin({ content, engine, mode, trust, via }: RunRequest): Promise<string> {
    // A missing model is refused now, before the trail holds a run that cannot take a step.
    if (engine === 'model') await this.model();
    const delegation = await this.home.delegation();
    assertFits('a message or a call', content);
    const origin = { kind: 'device', id: delegation.deviceId, via };
    this.trail.forget();
    let runId = '';
    await this.trail.decide((_runs, _now, seq) => {
      runId = localRunIdAt(seq, randomBytes(2).toString('hex'));
      return [
        { type: 'delegation.held', data: { runId, delegation } },
        {
          type: 'message.added',
          data: { runId, messageId: newMessageId(), role: 'user', content, trust, origin },
        },
        { type: 'run.queued', data: { runId, engine, mode: mode ?? delegation.agent.mode } },
        { type: 'run.started', data: { runId, nodeId: THIS_PROCESS } },
      ];
    });
    return runId;
  }

  /** Finds a run by its own id, or by that of one of its calls or approvals. */
  async find(id: string): Promise<LocalRun> {
    const address = localAddressOf(id);
    const run = address && (await this.trail.runOf(address.runId, address.seq));
    if (run) return run;
    throw new OfflineRefusal(`This device has nothing with the id ${id}.`);
  }

  /** This also claims the run, unless a process waits for the decision. It returns the call's id. */
  async resolve(
    approvalId: string,
    answer: Pick<ApprovalAnswer, 'decision' | 'reason'>,
  ): Promise<string> {
    const { scopes } = await this.home.delegation();
    if (answer.decision === 'approve' && !scopes.includes('approval.resolve'))
      throw new OfflineRefusal(
        'The delegation does not let this device approve. The call waits until the device is attached.',
      );
    const found = await this.find(approvalId);
    const callId = found.state.approvals.find(({ id }) => id === approvalId)?.callId;
    if (!callId) throw new OfflineRefusal(`This device has no approval with the id ${approvalId}.`);
    await this.trail.decide((runs, now) => {
      const run = runs.get(found.id) ?? found;
      if (run.call(callId)?.handOver)
        throw new OfflineRefusal(
          'The call has been handed over to the core. Resolve it there, from any device that may.',
        );
      const by = run.state.submitter;
      const events = toTrail(resolveApproval(run.state, { ...answer, approvalId, by, now }));
      return events.length > 0 ? [...events, ...claim(run)] : [];
    });
    return callId;
  }

  /** A run that another process has claimed is left alone. An abort cancels a run unless it waits. */
  advance(runId: string, signal: AbortSignal, onMove?: (run: LocalRun) => void): Promise<LocalRun> {
    return this.mutex.run(runId, async () => {
      await this.trail.decideOn(runId, (run, now) => {
        const expiries = expireOverdue(run, now);
        return run.state.suspension && expiries.length === 0 ? [] : [...expiries, ...claim(run)];
      });
      for (;;) {
        const run = await this.find(runId);
        onMove?.(run);
        const { suspension } = run.state;
        if (signal.aborted && !suspension) await this.cancel(runId);
        if (signal.aborted || run.ending || suspension || run.claim?.nodeId !== THIS_PROCESS)
          return this.find(runId);
        await this.move(run, signal).catch(async (error: unknown) => {
          if (signal.aborted) return;
          if (!(error instanceof AgentFailure || error instanceof OfflineRefusal)) throw error;
          const code = error instanceof AgentFailure ? error.code : 'edge.refused';
          await this.fail(runId, { code, detail: error.message });
        });
      }
    });
  }

  cancel(runId: string): Promise<unknown> {
    return this.trail.decideOn(runId, ({ state, claim }) =>
      state.suspension || claim?.nodeId === THIS_PROCESS
        ? toTrail(cancelRun(state, 'requested'))
        : [],
    );
  }

  /** The delegation is checked before every step and every dispatch. */
  private async move(run: LocalRun, signal: AbortSignal): Promise<unknown> {
    const tools = await this.tools();
    const delegation = await this.home.delegation();
    if (delegation.signature !== run.delegation.signature)
      return this.trail.decideOn(run.id, () => [
        { type: 'delegation.held', data: { runId: run.id, delegation } },
      ]);
    if (openCalls(run.state).length === 0) return this.takeStep(run, tools, signal);
    // A move settles each call that it dispatches, so one still in flight was interrupted.
    if (run.state.calls.some(isInFlight)) return this.trail.decideOn(run.id, endInterruptedCalls);

    const offers = tools.map(({ offer }) => offer);
    const events = await this.trail.decideOn(run.id, (current, now) =>
      advanceLocalCalls(current, offers, now),
    );
    const advanced = await this.find(run.id);
    // Reads run side by side, and each listens to the signal.
    setMaxListeners(0, signal);
    return Promise.all(
      events.map(async ({ type, data }) => {
        const call = type === 'tool.dispatched' ? advanced.call(data.callId) : undefined;
        const tool = tools.find(
          ({ offer }) => toolPrefixOf(delegation) + offer.name === call?.tool,
        );
        if (!call || !tool) return;
        const result = await perform(tool, call, signal);
        await this.trail.decideOn(run.id, ({ session, state }) =>
          toTrail(settleCall(session, state, call, result)),
        );
      }),
    );
  }

  private async takeStep(
    run: LocalRun,
    tools: readonly LocalTool[],
    signal: AbortSignal,
  ): Promise<unknown> {
    const { id: runId, delegation } = run;
    const { limits } = delegation.agent;
    if (effortLeft(run.state, limits).steps <= 0)
      return this.fail(runId, tooManySteps(run.state.steps));
    const append = (event: TrailEvent): Promise<LocalRun> =>
      this.trail.decideOn(runId, () => [event]).then(() => this.find(runId));
    const step =
      run.engine === 'model'
        ? await (await this.model()).step(run, tools, append, signal)
        : directStep(History.of(run.events), toolsUnder(delegation, tools));
    const identified = { messageId: newMessageId(), ...step };
    assertFits('a step', identified);
    return this.trail.decideOn(runId, ({ session, state }) =>
      toTrail(recordStep(session, state, identified, limits)),
    );
  }

  private fail(runId: string, failure: Failure): Promise<unknown> {
    return this.trail.decideOn(runId, ({ state }) => toTrail(failRun(state, failure)));
  }
}

function assertFits(what: string, value: unknown): void {
  if (jsonBytes(value) > MAX_CONTENT_BYTES)
    throw new OfflineRefusal(`Offline, ${what} holds at most ${MAX_CONTENT_BYTES} bytes.`);
}

function claim(run: LocalRun): TrailEvent[] {
  return isAttended(run)
    ? []
    : [{ type: 'run.claimed', data: { runId: run.id, nodeId: THIS_PROCESS } }];
}

function noModel(): never {
  throw new OfflineRefusal('This process has no model to go on with.');
}
