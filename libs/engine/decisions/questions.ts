import {
  Conflict,
  NotFound,
  type Credential,
  type Idempotency,
  type SessionEvent,
  type Trust,
} from '#libs/contracts';
import { questionIdOf } from '../runs/ids';
import type { Run } from '../runs/run';
import type { Session } from '../runs/session';
import { success } from '../transcript/results';
import { settled } from './calls';
import { resumeRun, suspendRun } from './suspensions';
import { taintBy } from './taint';

export interface Answer {
  readonly questionId: string;
  readonly content: string;
  readonly by: Credential;
  readonly trust: Trust;
  readonly idempotency?: Idempotency;
}

const NOT_ASKED = success({
  answer: null,
  note: 'The question was not asked, because the user has written again. Read that first.',
});

/** A run does not wait for the person while it has not read what they wrote. */
export function askQuestion(run: Run, callId: string, question: string): SessionEvent[] {
  if (run.hasUnread) return [settled(run, callId, NOT_ASKED)];
  const questionId = questionIdOf(run.id, run.questions.length + 1, callId);
  return [
    { type: 'question.asked', data: { runId: run.id, questionId, callId, question } },
    suspendRun(run, { kind: 'USER', callId, questionId }),
  ];
}

/** The first answer wins, and is the result of the call that asked. */
export function answerQuestion(session: Session, run: Run, answer: Answer): SessionEvent[] {
  const { questionId, content, by, trust, idempotency } = answer;
  if (!run.questions.some(({ id }) => id === questionId)) throw new NotFound('question');
  const { suspension } = run;
  if (suspension?.kind !== 'USER' || suspension.questionId !== questionId) {
    throw new Conflict(
      'question_already_answered',
      'The question was answered, or its run has ended.',
    );
  }
  const { callId } = suspension;
  return [
    {
      type: 'question.answered',
      data: { runId: run.id, questionId, callId, content, by, idempotency },
    },
    settled(run, callId, success({ answer: content }, trust)),
    ...taintBy(session, { trust, sourceId: callId }),
    ...resumeRun(run, 'USER'),
  ];
}
