import { Table, type Change, type Projection } from '#libs/eventing';
import { noticeRaisedBy, type Notice } from '#libs/notifications';
import { endingOf, sessionDeletedBy, sessionEvents, type SessionEvent } from '#libs/sessions';

/** The inbox. A notice leaves it when its subject is settled. */
export interface NoticeRow extends Notice {
  principalId: string | null;
  position: string;
}

export const noticesTable = new Table<NoticeRow>(
  'notices',
  {
    id: 'text',
    principalId: 'text',
    position: 'text',
    kind: 'text',
    sessionId: 'text',
    runId: 'text',
    approvalId: 'text',
    questionId: 'text',
    at: 'text',
  },
  ['(principal_id, position)', '(run_id)', '(session_id)'],
);

export const noticesProjection: Projection<NoticeRow> = {
  table: noticesTable,
  version: 1,
  groupBy: 'runId',
  erasure: { field: 'sessionId', valueFor: sessionDeletedBy },
  changeFor(envelope) {
    const { principalId, position } = envelope;
    const changes = settledBy(sessionEvents.read(envelope));
    const notice = noticeRaisedBy(envelope);
    if (notice)
      changes.push({
        group: notice.runId,
        apply: (rows) => [...rows, { ...notice, principalId, position }],
      });
    return changes;
  },
};

function settledBy(event: SessionEvent | undefined): Change<NoticeRow>[] {
  const keeping = (runId: string, stays: (row: NoticeRow) => boolean): Change<NoticeRow>[] => [
    { group: runId, apply: (rows) => rows.filter(stays) },
  ];
  if (event?.type === 'approval.resolved')
    return keeping(event.data.runId, ({ approvalId }) => approvalId !== event.data.approvalId);
  if (event?.type === 'run.resumed')
    return keeping(event.data.runId, ({ kind }) => kind === 'approval');
  const ending = endingOf(event);
  return ending ? keeping(ending.runId, () => false) : [];
}
