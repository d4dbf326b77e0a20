import type { NotificationView, Scope } from '#libs/contracts';
import type { Run } from '#libs/engine';

/** Something that a person should hear of. Its id is that of the event, or the note, that raised it. */
export type Notice = Omit<NotificationView, 'title' | 'link'> & { scheduleId?: string };

const TITLES: Readonly<Record<Notice['kind'], string>> = {
  approval: 'Approval needed',
  question: 'Your assistant has a question',
  hand_off: 'Waiting for one of your devices',
  run_failed: 'A run failed',
  run_finished: 'Your answer is ready',
  note: 'A note for you',
  schedule_paused: 'A schedule was paused and needs you',
  schedule_skipped: 'A schedule has skipped a run',
  late_result: 'A device answered after its call had ended',
  test: 'Test notification',
};

const SCOPES_TO_READ: Partial<Record<Notice['kind'], Scope>> = {
  approval: 'approval.read',
  note: 'session.read',
  schedule_paused: 'session.read',
  schedule_skipped: 'session.read',
};

export const NO_SUBJECT = { sessionId: null, runId: null, approvalId: null, questionId: null };

/** Whether the notice's approval, question or hand-off is still open. `active` is its session's active run. */
export function isStillPending(
  { kind, runId, approvalId, questionId }: Notice,
  active: Run | null,
): boolean {
  const run = active?.id === runId ? active : undefined;
  if (kind === 'approval')
    return (
      run?.approvals.some(({ id, status }) => id === approvalId && status === 'pending') ?? false
    );
  if (kind === 'question')
    return run?.suspension?.kind === 'USER' && run.suspension.questionId === questionId;
  return kind !== 'hand_off' || run?.suspension?.kind === 'HAND_OFF';
}

export function kindsReadWith(scopes: readonly Scope[]): Notice['kind'][] {
  return (Object.keys(TITLES) as Notice['kind'][]).filter(
    (kind) => kind === 'test' || scopes.includes(SCOPES_TO_READ[kind] ?? 'run.read'),
  );
}

/** The ids are in the link's fragment, which reaches no proxy's log. */
export function notificationOf(notice: Notice, baseUrl: string): NotificationView {
  const { id, kind, sessionId, runId, approvalId, questionId, at } = notice;
  const link = `${baseUrl}/${fragmentOf(notice)}`;
  return { id, kind, title: TITLES[kind], link, sessionId, runId, approvalId, questionId, at };
}

function fragmentOf({ kind, approvalId, sessionId }: Notice): string {
  if (kind === 'schedule_paused' || kind === 'schedule_skipped') return '#/library/schedules';
  if (approvalId) return `#/approvals/${approvalId}`;
  return sessionId ? `#/sessions/${sessionId}` : '';
}
