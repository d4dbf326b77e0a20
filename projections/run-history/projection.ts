import type { RunStatus, RunSummary } from '#libs/contracts';
import { statusWhile } from '#libs/engine';
import { Table, insert, update, type Change, type Projection } from '#libs/eventing';
import { originOf } from '#libs/identity';
import { addressOf, sessionDeletedBy, sessionEvents, sessionIdOf } from '#libs/sessions';

/** Every run has a row. `runs` holds only the active ones, so that workers find their work quickly. */
interface RunHistoryRow extends RunSummary {
  principalId: string | null;
  position: string;
}

export const runHistoryTable = new Table<RunHistoryRow>(
  'run_history',
  {
    id: 'text',
    principalId: 'text',
    position: 'text',
    sessionId: 'text',
    revision: 'integer',
    parentRunId: 'text',
    status: 'text',
    waitsFor: 'text',
    origin: 'json',
    failure: 'json',
    queuedAt: 'text',
    endedAt: 'text',
  },
  ['(principal_id, position)', '(principal_id, status, position)', '(session_id, position)'],
);

export const runHistoryProjection: Projection<RunHistoryRow> = {
  table: runHistoryTable,
  version: 1,
  erasure: { field: 'sessionId', valueFor: sessionDeletedBy },
  changeFor(envelope) {
    const event = sessionEvents.read(envelope);
    switch (event?.type) {
      case 'run.queued': {
        const { runId: id, submitter, scheduleId, lineage } = event.data;
        return insert<RunHistoryRow>({
          id,
          principalId: event.principalId,
          position: event.position,
          sessionId: sessionIdOf(event),
          revision: addressOf('run', id).revision,
          parentRunId: lineage?.parentRunId ?? null,
          status: 'QUEUED',
          waitsFor: null,
          origin: scheduleId ? { kind: 'schedule', id: scheduleId } : originOf(submitter),
          failure: null,
          queuedAt: event.at,
          endedAt: null,
        });
      }
      case 'run.started':
      case 'run.claimed':
        return enter(event.data.runId, 'RUNNING');
      case 'run.offered':
      case 'run.resumed':
      case 'run.released':
        return enter(event.data.runId, 'QUEUED');
      case 'run.suspended':
        return enter(event.data.runId, statusWhile(event.data), { waitsFor: event.data.kind });
      case 'run.completed':
        return enter(event.data.runId, 'COMPLETED', { endedAt: event.at });
      case 'run.cancelled':
        return enter(event.data.runId, 'CANCELLED', { endedAt: event.at });
      case 'run.failed': {
        const { runId, code, detail } = event.data;
        return enter(runId, 'FAILED', { endedAt: event.at, failure: { code, detail } });
      }
      default:
        return undefined;
    }
  },
};

function enter(
  runId: string,
  status: RunStatus,
  changes?: Partial<RunHistoryRow>,
): Change<RunHistoryRow> {
  return update<RunHistoryRow>(runId, { status, waitsFor: null, ...changes });
}
