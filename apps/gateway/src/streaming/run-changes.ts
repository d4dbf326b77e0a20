import { LRUCache } from 'lru-cache';
import type { Change, RunEvent } from '#libs/contracts';
import type { Envelope } from '#libs/eventing';
import { addressOf, sessionEvents, type Transcripts } from '#libs/sessions';

const REMEMBERED_RUNS = 256;

const CALL_STEPS = ['tool.dispatched', 'tool.stranded', 'tool.settled', 'tool.answered_late'];

/** These show a part of a run's state, though most of the run's events do not name them. */
interface Dependants {
  readonly scheduleId: string | undefined;
  readonly approvals: { readonly id: string; readonly callId: string }[];
}

/**
 * Finds the approvals and the schedule that a run's events change. It must be given the feed's
 * events in order, and then reads the log only for a run whose beginning it has not seen.
 */
export class RunChanges {
  private readonly runs = new LRUCache<string, Dependants>({ max: REMEMBERED_RUNS });

  constructor(private readonly transcripts: Transcripts) {}

  async in(envelope: Envelope): Promise<Change[]> {
    const event = sessionEvents.read(envelope);
    if (!event || !('runId' in event.data) || event.data.runId === null) return [];
    const { runId } = event.data;
    if (event.type === 'run.queued')
      this.runs.set(runId, { scheduleId: event.data.scheduleId, approvals: [] });
    if (event.type === 'approval.requested')
      this.runs
        .get(runId)
        ?.approvals.push({ id: event.data.approvalId, callId: event.data.callId });

    const changesRun = event.type.startsWith('run.');
    if (!changesRun && !CALL_STEPS.includes(event.type)) return [];
    const { scheduleId, approvals } = this.runs.get(runId) ?? (await this.read(runId));
    const changes = approvals
      .filter(({ callId }) => concerns(event as RunEvent, callId))
      .map(({ id }): Change => ({ kind: 'approval', id }));
    return changesRun && scheduleId ? [...changes, { kind: 'schedule', id: scheduleId }] : changes;
  }

  private async read(runId: string): Promise<Dependants> {
    const run = (await this.transcripts.ofRun(addressOf('run', runId)))?.run;
    const dependants = { scheduleId: run?.scheduleId, approvals: [...(run?.approvals ?? [])] };
    this.runs.set(runId, dependants);
    return dependants;
  }
}

/** A wait for a device begins and ends for all of a run's calls at once. */
function concerns({ type, data }: RunEvent, callId: string): boolean {
  if (type === 'run.suspended') return data.kind === 'HAND_OFF';
  if (type === 'run.resumed') return data.after === 'HAND_OFF';
  return 'callId' in data && data.callId === callId;
}
