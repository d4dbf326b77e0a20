import {
  Conflict,
  RateLimited,
  taints,
  trustOfAll,
  type Attachment,
  type Credential,
  type Idempotency,
  type Note,
  type Opening,
  type Refresh,
  type RunMessage,
  type Scope,
  type SessionEvent,
  type Trust,
  type WhenBusy,
} from '#libs/contracts';
import { MINUTE_MS, withinMinute } from '#libs/platform/concurrency';
import { digestOf } from '#libs/platform/json';
import { runIdAt } from '../runs/ids';
import type { Run } from '../runs/run';
import { originIn, type Session } from '../runs/session';
import { answerQuestion } from './questions';
import { taintBy } from './taint';

export interface Attached extends Attachment {
  readonly trust: Trust;
}

interface Submission {
  readonly messageId: string;
  readonly content: string;
  readonly trust: Trust;
  readonly attached?: readonly Attached[];
  readonly submitter: Credential;
  /** These are the submitter's effective scopes, which become the run's stamp. */
  readonly scopes: readonly Scope[];
  readonly idempotency: Idempotency | null;
  readonly traceparent?: string;
  readonly timeZone?: string;
  readonly whenBusy?: WhenBusy;
  readonly nonce: string;
  readonly revision: number;
}

/** A stream that has events but no session has been deleted, and that is final. */
export function openSession(
  session: Session | undefined,
  opening: Opening,
  revision = 0,
): SessionEvent[] {
  if (!session && revision > 0)
    throw new Conflict(
      'session_deleted',
      'The session under this key or thread has been deleted. Use another.',
    );
  if (!session) return [{ type: 'session.opened', data: opening }];
  if (session.requestDigest !== opening.requestDigest) throw keyReused();
  return [];
}

/** A session has one active run. A second submission is refused or joins it, and is never queued. */
export function submitMessage(session: Session, submission: Submission): SessionEvent[] {
  const { submitter, scopes, idempotency, traceparent, timeZone } = submission;
  if (isRepeat(session, idempotency)) return [];
  if (session.run && submission.whenBusy === 'steer')
    return steer(session, session.run, submission);
  assertIdle(session);
  assertWhole(session);
  const runId = runIdAt(session.id, submission.revision, submission.nonce);
  return [
    ...userMessageEvents(session, { runId }, submission),
    { type: 'run.queued', data: { runId, submitter, scopes, idempotency, traceparent, timeZone } },
  ];
}

/** A message answers an open question. It ends no other wait, and is read at the next step. */
function steer(session: Session, run: Run, submission: Submission): SessionEvent[] {
  const { content, trust, submitter: by, attached = [] } = submission;
  const idempotency = submission.idempotency ?? undefined;
  const joining = { runId: run.id, steeredBy: by };
  if (run.suspension?.kind !== 'USER')
    return userMessageEvents(session, { ...joining, idempotency }, submission);

  const { questionId } = run.suspension;
  const answered = answerQuestion(session, run, { questionId, content, by, trust, idempotency });
  if (attached.length === 0) return answered;
  // An answer is only text, so its files follow as a message.
  const tainted = session.tainted || taints(trust);
  return [
    ...answered,
    ...userMessageEvents({ ...session, tainted }, joining, { ...submission, content: '' }),
  ];
}

function userMessageEvents(
  session: Session,
  place: Pick<RunMessage, 'runId' | 'steeredBy' | 'idempotency'>,
  { messageId, content, trust, submitter, attached = [] }: Submission,
): SessionEvent[] {
  const origin = originIn(session, submitter);
  const attachments = attached.length > 0 ? attached.map(({ trust: _, ...it }) => it) : undefined;
  const message = { messageId, content, trust, origin, ...(attachments && { attachments }) };
  const trusts = [trust, ...attached.map((it) => it.trust)];
  return [
    { type: 'message.added', data: { role: 'user', ...place, ...message } },
    ...taintBy(session, { trust: trustOfAll(trusts), sourceId: messageId }),
  ];
}

/** A step reads only what came before this event, so each prompt can be rebuilt exactly. */
export function readSteers(run: Run): SessionEvent[] {
  return run.hasUnread ? [{ type: 'run.steered', data: { runId: run.id } }] : [];
}

export function assertWhole({ fork }: Session): void {
  if (!fork?.copies) return;
  throw new Conflict(
    'fork_incomplete',
    'This fork has not copied all of its messages. Fork again.',
  );
}

export function addNote(session: Session, note: Note): SessionEvent[] {
  if (isRepeat(session, note.idempotency)) return [];
  assertWhole(session);
  return [
    { type: 'message.added', data: note },
    ...taintBy(session, { trust: note.trust, sourceId: note.messageId }),
  ];
}

function isRepeat(session: Session, idempotency: Idempotency | null): boolean {
  const earlier = earlierSubmission(session, idempotency);
  if (earlier && earlier.requestDigest !== idempotency?.requestDigest) throw keyReused();
  return earlier !== undefined;
}

export function assertIdle({ run }: Session): void {
  if (!run) return;
  throw new Conflict(
    'active_run_exists',
    `The session is busy with ${run.id}. Wait for it to end, or cancel it.`,
  );
}

export function keyDigestOf(submitterId: string, idempotencyKey: string): string {
  return digestOf([submitterId, idempotencyKey]);
}

export function idempotencyOf(
  { id }: Credential,
  key: string | undefined,
  request: unknown,
): Idempotency | null {
  return key === undefined
    ? null
    : { keyDigest: keyDigestOf(id, key), requestDigest: digestOf(request) };
}

export function earlierSubmission(
  session: Session,
  idempotency: Pick<Idempotency, 'keyDigest'> | null,
): Session['submissions'][number] | undefined {
  return session.submissions.find(({ keyDigest }) => keyDigest === idempotency?.keyDigest);
}

function keyReused(): Conflict {
  return new Conflict(
    'idempotency_key_reused',
    'This Idempotency-Key was already used with another body.',
  );
}

interface RefreshLimit {
  readonly perMinute: number;
  readonly now: Date;
}

/** Tools are refreshed only between runs, so that a run sees the same tools throughout. */
export function assertMayRefresh(session: Session, { perMinute, now }: RefreshLimit): void {
  assertIdle(session);
  const blocking = withinMinute(session.refreshes, now).at(-perMinute);
  if (blocking === undefined) return;
  throw new RateLimited(
    `A session's tools can be refreshed ${perMinute} times a minute.`,
    Math.ceil((Date.parse(blocking) + MINUTE_MS - now.getTime()) / 1000),
  );
}

export function refreshTools(session: Session, data: Refresh, limit: RefreshLimit): SessionEvent[] {
  assertMayRefresh(session, limit);
  return [{ type: 'session.tools_refreshed', data }];
}
