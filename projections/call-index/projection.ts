import type { ApprovalStatus, CallRecord, Origin, Outcome, Proposal } from '#libs/contracts';
import { Table, type Change, type Envelope, type Projection } from '#libs/eventing';
import { nameOrNull, requesterIdsIn } from '#libs/features/audit';
import { originOf } from '#libs/identity';
import { addressOf, sessionEvents } from '#libs/sessions';
import { TOOL_ENDING, TOOL_INDEXES } from '../conditions';
import { streamErasedBy } from '../event-index/projection';
import { excerptOf } from './excerpt';
import { offlineEventsIn, offlineKeyOf, type CallKey, type OfflineEvent } from './offline-calls';

/**
 * Each call has a row. A proposal does not say who asked, so an active run has a row too, with no
 * position, from which its calls take that.
 */
export interface CallRow {
  id: string;
  runId: string;
  stream: string;
  principalId: string | null;
  /** One event can hold many calls, so four digits follow its position. */
  position: string | null;
  askedBy: Origin | null;
  /** These asked for the run or one above it, answered or steered before the call, or scheduled it. */
  requesterIds: readonly string[];
  tool: string | null;
  /** This is null once the session is erased. */
  excerpt: string | null;
  proposedAt: string;
  /** The call's latest event has this time, as far as that is known. */
  lastAt: string;
  approval: ApprovalStatus | null;
  approverKind: string | null;
  approverId: string | null;
  deviceId: string | null;
  outcome: Outcome | null;
}

export const callIndexTable = new Table<CallRow>(
  'call_index',
  {
    id: 'text',
    runId: 'text',
    stream: 'text',
    principalId: 'text',
    position: 'text',
    askedBy: 'json',
    requesterIds: 'jsonb',
    tool: 'text',
    excerpt: 'json',
    proposedAt: 'text',
    lastAt: 'text',
    approval: 'text',
    approverKind: 'text',
    approverId: 'text',
    deviceId: 'text',
    outcome: 'text',
  },
  [
    '(run_id)',
    '(stream)',
    '(position)',
    `(outcome) where outcome <> 'succeeded'`,
    '(approver_id) where approver_id is not null',
    '(device_id) where device_id is not null',
    'using gin (requester_ids)',
    ...TOOL_INDEXES,
  ],
  [TOOL_ENDING],
);

export const callIndexProjection: Projection<CallRow> = {
  table: callIndexTable,
  version: 1,
  groupBy: 'runId',
  erasure: { field: 'stream', valueFor: streamErasedBy },
  changeFor(envelope) {
    const event = sessionEvents.read(envelope);
    const change = (call: CallKey, changes: Partial<CallRow>): Change<CallRow> =>
      amend(call, { lastAt: envelope.at, ...changes });
    switch (event?.type) {
      case 'run.queued': {
        const { runId, submitter } = event.data;
        const requesterIds = requesterIdsIn(event);
        const run = blank(envelope, { runId, callId: runId });
        return add({ ...run, position: null, askedBy: originOf(submitter), requesterIds });
      }
      case 'question.answered':
      case 'message.added': {
        const [{ runId }, ids] = [event.data, requesterIdsIn(event)];
        return runId !== null && ids.length > 0 ? join(runId, ids) : undefined;
      }
      case 'run.completed':
      case 'run.failed':
      case 'run.cancelled': {
        const { runId } = event.data;
        return { group: runId, apply: (rows) => rows.filter(({ id }) => id !== runId) };
      }
      case 'tool.proposed':
        return addToRun({ ...blank(envelope, event.data), ...proposed(event.data) });
      case 'approval.requested':
        return change(event.data, {
          ...approvalBy(null, 'pending'),
          deviceId: event.data.deviceId,
        });
      case 'approval.resolved':
        return change(event.data, approvalBy(event.data.by, event.data.status));
      case 'approval.voided':
        return change(event.data, { approval: 'void' });
      case 'tool.dispatched':
        return change(event.data, { deviceId: event.data.device?.id ?? null });
      case 'tool.settled':
        return change(event.data, { outcome: event.data.outcome });
      case 'session.deleted':
      case 'session.calls_kept':
        return event.data.calls.map((record, n) => add(kept(envelope, record, n)));
      case undefined:
        return offlineEventsIn(envelope).map((it, n) => changeOffline(envelope, it, n));
      default:
        return undefined;
    }
  },
};

function blank(envelope: Envelope, { runId, callId }: CallKey, n = 0): CallRow {
  return {
    id: callId,
    runId,
    stream: envelope.stream,
    principalId: envelope.principalId,
    position: envelope.position + String(n).padStart(4, '0'),
    askedBy: null,
    requesterIds: [],
    tool: null,
    excerpt: null,
    proposedAt: envelope.at,
    lastAt: envelope.at,
    approval: null,
    approverKind: null,
    approverId: null,
    deviceId: null,
    outcome: null,
  };
}

function proposed({ tool, arguments: args }: Proposal): Partial<CallRow> {
  return { tool: nameOrNull(tool), excerpt: excerptOf(args) };
}

function approvalBy(by: Origin | null, approval: ApprovalStatus | null): Partial<CallRow> {
  return { approval, approverKind: by?.kind ?? null, approverId: by?.id ?? null };
}

function kept(tombstone: Envelope, record: CallRecord, n: number): CallRow {
  const { callId, tool, proposedAt, askedBy, approval, deviceId, outcome } = record;
  return {
    ...blank(tombstone, { callId, runId: addressOf('call', callId).runId }, n),
    ...approvalBy(approval?.by ?? null, approval?.status ?? null),
    askedBy,
    requesterIds: [askedBy.id, ...(record.alsoAskedBy ?? [])],
    tool: nameOrNull(tool),
    proposedAt,
    lastAt: record.settledAt ?? proposedAt,
    deviceId,
    outcome,
  };
}

/**
 * Whoever was at the device asked and approved, whatever its trail claims. `lastAt` stays the time
 * of the upload, so that a clock which was set back hides nothing from an impact report.
 */
function changeOffline(envelope: Envelope, event: OfflineEvent, n: number): Change<CallRow> {
  const { type, data, deviceId, at: proposedAt } = event;
  const device = { kind: 'device', id: deviceId };
  const key = offlineKeyOf(envelope, data);
  switch (type) {
    case 'tool.proposed': {
      const asked = { askedBy: device, requesterIds: [deviceId], deviceId, proposedAt };
      return add({ ...blank(envelope, key, n), ...proposed(data), ...asked });
    }
    case 'approval.requested':
      return amend(key, approvalBy(null, 'pending'));
    case 'approval.resolved': {
      const isDecided = data.status === 'approved' || data.status === 'denied';
      return amend(key, approvalBy(isDecided ? device : null, data.status));
    }
    case 'tool.settled':
      return amend(key, { outcome: data.outcome });
  }
}

function add(call: CallRow): Change<CallRow> {
  return { group: call.runId, apply: (rows) => [...rows.filter(({ id }) => id !== call.id), call] };
}

function addToRun(call: CallRow): Change<CallRow> {
  return {
    group: call.runId,
    apply(rows) {
      const { askedBy, requesterIds } = rows.find(({ id }) => id === call.runId) ?? call;
      return add({ ...call, askedBy, requesterIds }).apply(rows);
    },
  };
}

function join(runId: string, ids: readonly string[]): Change<CallRow> {
  const joined = (run: CallRow): CallRow => ({
    ...run,
    requesterIds: [...new Set([...run.requesterIds, ...ids])],
  });
  return {
    group: runId,
    apply: (rows) => rows.map((row) => (row.id === runId ? joined(row) : row)),
  };
}

function amend({ runId, callId }: CallKey, changes: Partial<CallRow>): Change<CallRow> {
  return {
    group: runId,
    apply: (rows) => rows.map((row) => (row.id === callId ? { ...row, ...changes } : row)),
  };
}
