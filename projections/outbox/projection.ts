import { Table, type Envelope, type Projection } from '#libs/eventing';
import {
  NO_SUBJECT,
  deliveryKey,
  notifications,
  type Notice,
  type Recipient,
} from '#libs/features/notifications';
import { devices, senders } from '#libs/identity';
import { sessionDeletedBy } from '#libs/sessions';
import { noticeRaisedBy } from '../notices/raised-by';

/**
 * A row with a notice is a pending delivery, and a row without one is a recipient. Each notice is
 * copied for every recipient, so a principal who has none adds nothing to the log.
 */
interface OutboxRow extends Recipient {
  id: string;
  principalId: string;
  sessionId: string | null;
  notice: Notice | null;
  dueAt: string | null;
}

export const outboxTable = new Table<OutboxRow>(
  'outbox',
  {
    id: 'text',
    principalId: 'text',
    deviceId: 'text',
    pairingId: 'text',
    sessionId: 'text',
    notice: 'json',
    dueAt: 'text',
  },
  [
    '(principal_id)',
    '(session_id) where session_id is not null',
    '(due_at) where due_at is not null',
  ],
);

/** A chat is told of approvals, and of work that was lost or stopped without anybody asking for that. */
const SENT_TO_CHATS = [
  'approval.requested',
  'tool.answered_late',
  'run.cancelled',
  'schedule.orphaned',
  'schedule.skipped',
];

const NO_NOTICE = { sessionId: null, notice: null, dueAt: null };

type Apply = (rows: readonly OutboxRow[]) => readonly OutboxRow[];

export const outboxProjection: Projection<OutboxRow> = {
  table: outboxTable,
  version: 4,
  groupBy: 'principalId',
  erasure: { field: 'sessionId', valueFor: sessionDeletedBy },
  changeFor(envelope) {
    const { principalId } = envelope;
    if (!principalId) return undefined;
    const apply =
      changeForNotice(envelope) ??
      changeForDelivery(envelope, principalId) ??
      changeForRecipient(envelope, principalId);
    return apply && { group: principalId, apply };
  },
};

function changeForNotice(envelope: Envelope): Apply | undefined {
  const notice = noticeRaisedBy(envelope);
  if (!notice) return undefined;
  const wants = (row: OutboxRow): boolean =>
    !row.notice &&
    (!row.pairingId || SENT_TO_CHATS.includes(envelope.type)) &&
    (notice.forDeviceId ?? row.deviceId) === row.deviceId;
  return (rows) => [...rows, ...rows.filter(wants).map((row) => deliveryOf(notice, row))];
}

function changeForDelivery(envelope: Envelope, principalId: string): Apply | undefined {
  const event = notifications.events.read(envelope);
  if (!event) return undefined;
  if (event.type === 'notification.test_requested') {
    const { notificationId: id, deviceId } = event.data;
    const notice = { id, kind: 'test', ...NO_SUBJECT, at: event.at } as const;
    return (rows) => [...rows, deliveryOf(notice, { principalId, deviceId, pairingId: null })];
  }
  const id = deliveryKey(event.data.notificationId, event.data);
  if (event.type !== 'notification.failed') return without((row) => row.id === id);
  return (rows) => rows.map((row) => (row.id === id ? { ...row, dueAt: event.data.retryAt } : row));
}

function changeForRecipient(envelope: Envelope, principalId: string): Apply | undefined {
  const event = devices.events.read(envelope) ?? senders.events.read(envelope);
  const add = (deviceId: string, pairingId: string | null): Apply => {
    const id = pairingId ?? deviceId;
    const row = { id, principalId, deviceId, pairingId, ...NO_NOTICE };
    return (rows) => [...rows.filter((it) => it.id !== id), row];
  };
  switch (event?.type) {
    case 'device.push_set':
      return add(event.data.deviceId, null);
    case 'device.push_removed':
      return without(({ id }) => id === event.data.deviceId);
    case 'device.revoked':
      return without(({ deviceId, notice }) => deviceId === event.data.deviceId && !notice);
    case 'sender.paired':
      return event.data.guest ? undefined : add(event.data.deviceId, event.data.pairingId);
    case 'sender.unpaired':
      return without(({ id }) => id === event.data.pairingId);
    default:
      return undefined;
  }
}

function deliveryOf(notice: Notice, to: Recipient & { principalId: string }): OutboxRow {
  return {
    ...to,
    id: deliveryKey(notice.id, to),
    sessionId: notice.sessionId,
    notice,
    dueAt: notice.at,
  };
}

function without(isRemoved: (row: OutboxRow) => boolean): Apply {
  return (rows) => rows.filter((row) => !isRemoved(row));
}
