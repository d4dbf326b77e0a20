import {
  taints,
  type ApprovalStatus,
  type CallResult,
  type Credential,
  type Effect,
  type Judgement,
  type Mode,
  type Origin,
  type Proposal,
} from '#libs/contracts';
import type { JsonObject } from '#libs/platform/json';
import { approvalFor, isEnding, type Call, type Run } from '../runs/run';
import { evolveRun, queuedRun } from '../runs/run-fold';
import type { SessionContext } from '../runs/session';
import { asDeviceTool, authorize, circumstancesOf, type Ruling } from '../tools/authorize';
import { policyOf, type Delegation } from './delegation';
import { fromTrail, type TrailEvent } from './events';

/** The fold of a run keeps no content, so a device keeps this beside it for each call. */
interface CallContent extends Proposal {
  judgement?: Judgement;
  askedAt?: string;
  result?: CallResult;
  /** This object stays empty until the core has answered. */
  handOver?: { coreRunId?: string | null; refusal?: string | null };
}

export interface LocalCall extends Call, Omit<CallContent, 'askedAt'> {
  readonly approval?: {
    readonly id: string;
    readonly status: ApprovalStatus;
    readonly requestedAt: string;
    readonly expiresAt: string;
  };
}

/** Folds one run of an offline device from its trail. Each such run is a session of its own. */
export class LocalRun {
  readonly events: (TrailEvent & { revision: number })[] = [];
  /** The engine decides on this state, as it does in the core. */
  state: Run;
  mode: Mode = 'ask';
  engine: 'direct' | 'model' = 'direct';
  origin: Origin = { kind: 'device', id: '' };
  tainted = false;
  ending?: Extract<TrailEvent, { type: 'run.completed' | 'run.failed' | 'run.cancelled' }>;
  private readonly contents = new Map<string, CallContent>();

  constructor(
    readonly id: string,
    public delegation: Delegation,
  ) {
    const { deviceId, principalId, scopes } = delegation;
    const submitter: Credential = { kind: 'device', id: deviceId, principalId };
    this.state = queuedRun({ runId: id, submitter, scopes, idempotency: null });
  }

  get session(): SessionContext {
    const { delegation, mode, tainted, origin: opener } = this;
    return { agent: delegation.agent, mode, tainted, opener, onDeviceOffline: 'fail' };
  }

  /** A model's run keeps its claim while it waits, but a direct run gives its claim up. */
  get claim(): Run['claim'] {
    return this.engine === 'model' || this.state.status === 'RUNNING' ? this.state.claim : null;
  }

  get calls(): LocalCall[] {
    return this.state.calls.flatMap(({ id }) => this.call(id) ?? []);
  }

  /** A run is over when the trail will get no further event of it. */
  get isOver(): boolean {
    return this.ending !== undefined && ![...this.contents.values()].some(isUnsubmitted);
  }

  call(callId: string | undefined): LocalCall | undefined {
    const call = this.state.calls.find(({ id }) => id === callId);
    const content = call && this.contents.get(call.id);
    if (!content) return undefined;
    const { askedAt: requestedAt = '', ...rest } = content;
    const latest = approvalFor(this.state, call.id);
    if (!latest) return { ...call, ...rest };
    const { id, status, expiresAt } = latest;
    return { ...call, ...rest, approval: { id, status, requestedAt, expiresAt } };
  }

  /** The delegation takes the place of every grant, both on the device and for the examiner. */
  authorize(call: LocalCall, declared: Effect): Ruling {
    const { delegation, session, state } = this;
    const policy = policyOf(delegation);
    const request = {
      ...circumstancesOf(session, state, delegation.agent),
      stamp: delegation.scopes,
      tool: asDeviceTool(call.tool, declared, policy),
      arguments: call.arguments as JsonObject,
      approval: approvalFor(state, call.id),
    };
    const approver = { scopes: delegation.scopes, readings: [] };
    return authorize(policy, request, { requesters: [], approver });
  }

  take(event: TrailEvent, at: string): void {
    const revision = this.events.length;
    this.events.push({ ...event, revision });
    const { type, data } = event;
    if ('trust' in data && taints(data.trust)) this.tainted = true;
    if (type === 'delegation.held') this.delegation = data.delegation;
    else if (type === 'run.queued') ({ mode: this.mode, engine: this.engine } = data);
    else if (type === 'message.added' && data.role === 'user') this.origin = data.origin;
    else if (isEnding(event)) this.ending = event;
    else if (type === 'tool.proposed' && !this.contents.has(data.callId))
      this.contents.set(data.callId, { tool: data.tool, arguments: data.arguments });
    else if ('callId' in data) {
      const content = this.contents.get(data.callId);
      // A forged trail must not approve a call before it has been proposed.
      if (!content) return;
      Object.assign(content, contentIn(event, at));
    }
    const folded = fromTrail(event, this.state.submitter);
    if (folded) this.state = evolveRun(this.state, { ...folded, revision, at }) ?? this.state;
  }
}

/** Tells whether the call was handed over, and the core has yet to answer. */
export function isUnsubmitted({ handOver }: Pick<LocalCall, 'handOver'>): boolean {
  return handOver !== undefined && !('coreRunId' in handOver);
}

/** Folds the event into its run, and returns that run unless its beginning is missing. */
export function foldInto(
  runs: Map<string, LocalRun>,
  event: TrailEvent,
  at: string,
): LocalRun | undefined {
  const { runId } = event.data;
  if (event.type === 'delegation.held' && !runs.has(runId))
    runs.set(runId, new LocalRun(runId, event.data.delegation));
  runs.get(runId)?.take(event, at);
  return runs.get(runId);
}

function contentIn({ type, data }: TrailEvent, at: string): Partial<CallContent> {
  switch (type) {
    case 'tool.judged':
      return { judgement: data };
    case 'approval.requested':
      return { askedAt: at };
    case 'tool.settled': {
      const { outcome, code, output, error, trust } = data;
      return { result: { outcome, code, output, error, trust } };
    }
    case 'call.handed_over':
      return { handOver: {} };
    case 'call.submitted':
      return { handOver: { coreRunId: data.coreRunId, refusal: data.refusal } };
    default:
      return {};
  }
}
