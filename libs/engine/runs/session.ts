import {
  stricterMode,
  type Credential,
  type Effort,
  type Idempotency,
  type Mode,
  type Note,
  type OfflineChoice,
  type Opening,
  type Origin,
  type Permit,
  type RunMessage,
  type SessionChange,
  type Trust,
} from '#libs/contracts';
import { withinMinute } from '#libs/platform/concurrency';
import { isFinished, type Run } from './run';
import { evolveRun, type StoredEvent } from './run-fold';

const REMEMBERED_SUBMISSIONS = 256;

/** The state holds no content and no finished run, so it does not grow with the conversation. */
export interface Session extends Pick<
  Opening,
  | 'principalId'
  | 'agent'
  | 'mode'
  | 'onDeviceOffline'
  | 'toolSetId'
  | 'requestDigest'
  | 'shared'
  | 'sharedDeviceId'
> {
  readonly id: string;
  /** A mode that was loosened during a run waits here until that run has ended. */
  readonly nextMode?: Mode;
  /** A person or a model has given the session a title. */
  readonly isTitled: boolean;
  /** `copies` counts what a fork has yet to inherit. */
  readonly fork?: Opening['fork'];
  /** The agent's latest reply has this id, so that its draft is not stored a second time. */
  readonly lastReplyId: string | null;
  readonly openingToolSetId: string;
  /** The tools were refreshed at these times, all within a minute of the latest. */
  readonly refreshes: readonly string[];
  readonly tainted: boolean;
  /** This is the label of the content that tainted the session. */
  readonly taint?: Trust;
  readonly hasGuest?: true;
  /** This program opened the session for a request of its own. */
  readonly opener?: Origin;
  readonly compactedAt?: number;
  readonly run: Run | null;
  /** These are the latest keyed submissions, each with the id of the run or note that it made. */
  readonly submissions: readonly (Idempotency & { readonly madeId: string })[];
}

/** Decisions on a run need only these fields, which an offline device can supply too. */
export type SessionContext = Pick<
  Session,
  'agent' | 'mode' | 'onDeviceOffline' | 'tainted' | 'opener' | 'shared' | 'hasGuest'
>;

export function evolveSession(
  session: Session | undefined,
  event: StoredEvent,
): Session | undefined {
  if (event.type === 'session.opened') {
    const { sessionId: id, title, origin, ...settings } = event.data;
    const pin = { openingToolSetId: settings.toolSetId, refreshes: [] };
    const empty = {
      isTitled: title !== null,
      lastReplyId: null,
      tainted: false,
      run: null,
      submissions: [],
    };
    return { id, ...settings, ...pin, ...(origin.via && { opener: origin }), ...empty };
  }
  if (!session || event.type === 'session.deleted') return undefined;
  if (event.type === 'session.tainted')
    return { ...session, tainted: true, taint: event.data.trust };
  if (event.type === 'session.changed') return withChanges(session, event.data);
  if (event.type === 'session.compacted')
    return { ...afterInheriting(session), compactedAt: event.revision };
  if (event.type === 'session.tools_refreshed') {
    const refreshes = [...withinMinute(session.refreshes, new Date(event.at)), event.at];
    return { ...session, toolSetId: event.data.toolSetId, refreshes };
  }

  const run = evolveRun(session.run, event);
  const { data } = event;
  const submissions =
    'idempotency' in data && data.idempotency
      ? [...session.submissions, { ...data.idempotency, madeId: data.runId ?? data.messageId }]
      : session.submissions;
  return {
    ...(event.type === 'message.added' ? withMessage(session, event.data) : session),
    ...(isAnswerOfGuest(session, event) && { hasGuest: true }),
    run,
    submissions: submissions.slice(-REMEMBERED_SUBMISSIONS),
    ...(run && isFinished(run) && afterRun(session)),
  };
}

function withMessage(session: Session, message: RunMessage | Note): Session {
  const { role, messageId, trust, warning } = message;
  const before = 'inherited' in message ? afterInheriting(session) : session;
  if (role === 'assistant') return warning ? before : { ...before, lastReplyId: messageId };
  return trust === 'GUEST' ? { ...before, hasGuest: true } : before;
}

function isAnswerOfGuest({ run }: Session, { type, data }: StoredEvent): boolean {
  if (type !== 'tool.settled' || data.trust !== 'GUEST') return false;
  return run?.suspension?.kind === 'USER' && run.suspension.callId === data.callId;
}

function afterInheriting(session: Session): Session {
  const { fork } = session;
  return fork?.copies ? { ...session, fork: { ...fork, copies: fork.copies - 1 } } : session;
}

function withChanges(session: Session, { title, mode, onDeviceOffline }: SessionChange): Session {
  return {
    ...session,
    isTitled: session.isTitled || title !== undefined,
    onDeviceOffline: onDeviceOffline ?? session.onDeviceOffline,
    ...(mode &&
      (session.run ? { mode: stricterMode(mode, session.mode), nextMode: mode } : { mode })),
  };
}

function afterRun({ mode, nextMode = mode }: Session): Partial<Session> {
  return { run: null, mode: nextMode, nextMode: undefined };
}

/** Returns the credential's origin, which names the program if one opened the session with it. */
export function originIn({ opener }: SessionContext, { kind, id }: Credential): Origin {
  return opener?.id === id ? opener : { kind, id };
}

export function originOfRun(session: SessionContext, { scheduleId, submitter }: Run): Origin {
  return scheduleId ? { kind: 'schedule', id: scheduleId } : originIn(session, submitter);
}

/** A session is shared if others than the principal take part in it. */
export function isShared({ shared, hasGuest }: SessionContext): boolean {
  return shared ?? hasGuest ?? false;
}

/** Whatever the agent stores for later gets this label. */
export function trustOfWorkIn({ taint }: Session): Trust {
  return taint ?? 'INTERNAL_TOOL';
}

/** A profile holds the settings of one version of an agent, with the defaults filled in. */
export interface AgentProfile extends Permit {
  /** These agents keep their own tools in a child run of this agent. */
  readonly delegates: readonly string[];
  readonly mode: Mode | undefined;
  readonly onDeviceOffline: OfflineChoice | undefined;
  readonly limits: Effort;
}
