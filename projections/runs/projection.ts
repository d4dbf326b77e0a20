import type { RunStatus, Suspension } from '#libs/contracts';
import { statusWhile } from '#libs/engine';
import { Table, insert, remove, update, type Change, type Projection } from '#libs/eventing';
import { sessionDeletedBy, sessionEvents, sessionIdOf } from '#libs/sessions';

/** Only active runs have a row. Workers find their work here. */
interface RunRow {
  id: string;
  position: string;
  sessionId: string;
  submitterId: string;
  status: RunStatus;
  epoch: number | null;
  nodeId: string | null;
  parentRunId: string | null;
  awaitedRunId: string | null;
  awaitedAgent: string | null;
  awaitedDeviceId: string | null;
  awaitedUntil: string | null;
}

export const runsTable = new Table<RunRow>(
  'runs',
  {
    id: 'text',
    position: 'text',
    sessionId: 'text',
    submitterId: 'text',
    status: 'text',
    epoch: 'integer',
    nodeId: 'text',
    parentRunId: 'text',
    awaitedRunId: 'text',
    awaitedAgent: 'text',
    awaitedDeviceId: 'text',
    awaitedUntil: 'text',
  },
  [
    '(status, position)',
    '(submitter_id)',
    '(parent_run_id) where parent_run_id is not null',
    '(awaited_run_id) where awaited_run_id is not null',
    '(awaited_agent, position) where awaited_agent is not null',
    '(awaited_device_id) where awaited_device_id is not null',
  ],
);

const UNATTENDED = {
  epoch: null,
  nodeId: null,
  awaitedRunId: null,
  awaitedAgent: null,
  awaitedDeviceId: null,
  awaitedUntil: null,
};

export const runsProjection: Projection<RunRow> = {
  table: runsTable,
  version: 3,
  erasure: { field: 'sessionId', valueFor: sessionDeletedBy },
  changeFor(envelope) {
    const event = sessionEvents.read(envelope);
    switch (event?.type) {
      case 'run.queued': {
        const { runId: id, submitter, lineage } = event.data;
        return insert<RunRow>({
          id,
          position: event.position,
          sessionId: sessionIdOf(event),
          submitterId: submitter.id,
          parentRunId: lineage?.parentRunId ?? null,
          status: 'QUEUED',
          ...UNATTENDED,
        });
      }
      case 'run.started':
      case 'run.claimed': {
        const { runId, epoch, nodeId } = event.data;
        return enter(runId, 'RUNNING', { epoch, nodeId });
      }
      case 'run.offered': {
        const { runId, agent, deadline } = event.data;
        return enter(runId, 'QUEUED', { awaitedAgent: agent, awaitedUntil: deadline });
      }
      case 'run.suspended':
        return enter(event.data.runId, statusWhile(event.data), awaitedIn(event.data));
      case 'run.resumed':
      case 'run.released':
        return enter(event.data.runId, 'QUEUED');
      case 'run.completed':
      case 'run.failed':
      case 'run.cancelled':
        return remove<RunRow>(event.data.runId);
      default:
        return undefined;
    }
  },
};

/** A change of status also clears the run's worker, and whatever it waited for. */
function enter(runId: string, status: RunStatus, changes?: Partial<RunRow>): Change<RunRow> {
  return update<RunRow>(runId, { status, ...UNATTENDED, ...changes });
}

function awaitedIn(wait: Suspension): Partial<RunRow> {
  if (wait.kind === 'CHILD_RUN') return { awaitedRunId: wait.childRunId };
  if (wait.kind !== 'HAND_OFF') return {};
  return { awaitedDeviceId: wait.deviceId, awaitedUntil: wait.deadline };
}
