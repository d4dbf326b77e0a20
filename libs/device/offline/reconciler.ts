import { createHash } from 'node:crypto';
import { ApiError, isTransient, type Client, type Schemas } from '#libs/client';
import { publicKeyNameOf } from '#libs/contracts/seals';
import {
  MAX_ENTRY_BYTES,
  cancelRun,
  isSignedDelegation,
  isUnsubmitted,
  nextSeq,
  toTrail,
  type LocalCall,
  type LocalRun,
  type ErasedSpan,
  type Tip,
  type TrailEvent,
} from '#libs/engine';
import { jsonBytes, type JsonObject } from '#libs/platform/json';
import type { DeviceHome, Lending } from './home';
import { abandonRun, expireOverdue, handOver, isWaiting } from './local-decisions';
import { isAttended } from './processes';
import { TrailFolder } from './trail-folder';

const PART_BYTES = 2 * MAX_ENTRY_BYTES;
const PART_ENTRIES = 500;

/** Reconciles a device with its core. Each step can be repeated, even by two processes at once. */
export class Reconciler {
  readonly trail: TrailFolder;

  constructor(
    private readonly home: DeviceHome,
    private readonly client: Client,
  ) {
    this.trail = new TrailFolder(home);
  }

  /** Returns when the delegation expires, or undefined if the owner has enabled none. */
  async renew(lending: Lending): Promise<string | undefined> {
    const body = { publicKey: publicKeyNameOf(await this.home.key()) };
    try {
      const delegation = await this.client.request('post', '/v1/edge/delegation', { body });
      if (!isSignedDelegation(delegation))
        throw new Error('The core has sent a delegation that this version cannot read.');
      await this.home.hold(delegation, { url: this.client.url, lending });
      return delegation.expiresAt;
    } catch (error) {
      if (!(error instanceof ApiError && error.code === 'delegation_not_enabled')) throw error;
      await this.home.dropDelegation();
      return undefined;
    }
  }

  async handOver(before: Date): Promise<LocalCall[]> {
    if ((await this.trail.read()).damagedAt !== undefined) return [];
    await this.decideOnOpenRuns((run, now) => {
      const isDue = run.calls.some(
        (call) => isWaiting(call, now) && new Date(call.approval?.requestedAt ?? 0) <= before,
      );
      return isDue && run.state.suspension ? handOver(run, now) : [];
    });
    const passed = [];
    for (const run of (await this.trail.read()).runs.values())
      for (const call of run.calls.filter(isUnsubmitted)) {
        const answer = await this.submit(run, call);
        await this.trail.decide((runs) =>
          runs.get(run.id)?.calls.some((it) => it.id === call.id && isUnsubmitted(it))
            ? [{ type: 'call.submitted', data: { runId: run.id, callId: call.id, ...answer } }]
            : [],
        );
        passed.push({ ...call, handOver: answer });
      }
    return passed;
  }

  async stopAfterRevocation(): Promise<void> {
    await this.home.dropDelegation();
    if ((await this.trail.read()).damagedAt !== undefined) return;
    await this.decideOnOpenRuns(({ state }) =>
      state.suspension ? toTrail(cancelRun(state, 'requested')) : [],
    );
    const refusal = 'The device has been revoked.';
    await this.trail.decide((runs) =>
      [...runs.values()].flatMap(({ id: runId, calls }) =>
        calls.filter(isUnsubmitted).map(({ id: callId }): TrailEvent => ({
          type: 'call.submitted',
          data: { runId, callId, coreRunId: null, refusal },
        })),
      ),
    );
  }

  /** Uploads up to the last entry after which no run was open. A damaged trail is sent as it is. */
  async *upload(): AsyncIterable<Schemas['TrailReport']> {
    for (;;) {
      const { after, tip, idleAt, damagedAt } = await this.trail.read();
      const wanted = damagedAt === undefined ? idleAt : tip;
      const end = await this.trail.fixUploadEnd(nextSeq(after), wanted);
      if (!end) return;
      const report = await this.send(nextSeq(after), end);
      await this.trail.markReconciled(end);
      if (report === 'erased') await this.trail.erase([end]);
      else if (report) yield report;
    }
  }

  /** Removes this device's copy of each trail that the core has erased. */
  async erase(): Promise<ErasedSpan[]> {
    try {
      const { tips } = await this.client.request('get', '/v1/edge/erased-trails');
      return await this.trail.erase(tips);
    } catch (error) {
      // The core tells nothing to a device that it revoked long ago.
      if (error instanceof ApiError && error.status === 401) return [];
      throw error;
    }
  }

  private async decideOnOpenRuns(
    decision: (run: LocalRun, now: Date) => TrailEvent[],
  ): Promise<void> {
    const abandon = (run: LocalRun): TrailEvent[] =>
      run.state.suspension || isAttended(run) ? [] : abandonRun(run);
    const { runs } = await this.trail.read();
    for (const { id } of [...runs.values()].filter(({ ending }) => !ending))
      for (const step of [expireOverdue, abandon, decision]) await this.trail.decideOn(id, step);
  }

  private async submit(
    { tainted, origin }: LocalRun,
    call: LocalCall,
  ): Promise<{ coreRunId: string | null; refusal: string | null }> {
    const trust = tainted ? 'EXTERNAL_UNTRUSTED' : 'USER';
    const { id: callId, tool, arguments: args } = call;
    const body = { callId, tool, arguments: args as JsonObject, trust, via: origin.via } as const;
    try {
      const { runId } = await this.client.request('post', '/v1/edge/calls', { body });
      return { coreRunId: runId, refusal: null };
    } catch (error) {
      if (!(error instanceof ApiError) || isTransient(error) || error.status === 401) throw error;
      return { coreRunId: null, refusal: error.message };
    }
  }

  /** An upload is named by its digest, so the core recognises a repeat and says where to resume. */
  private async send(
    first: number,
    end: Tip,
  ): Promise<Schemas['TrailReport'] | 'erased' | undefined> {
    const texts: string[] = [];
    const digest = createHash('sha256');
    for await (const { text } of this.trail.entries(first, end.seq)) {
      texts.push(jsonBytes(text) > PART_BYTES ? text.slice(0, 1000) : text);
      digest.update(`${text}\n`);
    }
    if (texts.length === 0) return undefined;
    const whole = { name: digest.digest('hex'), total: texts.length };
    try {
      for (let from = 0; ;) {
        let bytes = 0;
        const entries = texts
          .slice(from, from + PART_ENTRIES)
          .filter((text) => (bytes += jsonBytes(text)) <= PART_BYTES);
        const body = { ...whole, from, entries };
        const { received, report } = await this.client.request('post', '/v1/edge/trails', { body });
        if (report) return report;
        from = received;
      }
    } catch (error) {
      if (error instanceof ApiError && error.code === 'trail_deleted') return 'erased';
      throw error;
    }
  }
}
