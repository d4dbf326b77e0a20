import { z } from 'zod';
import type { CallView, Outcome, Trust } from '#libs/contracts';

export const REQUEST_APPROVAL = 'conversation.request_approval';
export const ASK_USER = 'conversation.ask_user';

const handle = z.string().describe('While the status is pending, give this to wait.');
const text = z.string().optional();

export const approvalAnswer = z.object({
  status: z.enum(['approved', 'denied', 'pending']),
  handle,
  reason: text,
  waitingFor: text,
});
export const questionAnswer = z.object({
  status: z.enum(['answered', 'unanswered', 'pending']),
  handle,
  answer: text,
  reason: text,
  waitingFor: text,
});

/** This answer has no output schema, which would demand `structuredContent` even beside an image. */
interface CallAnswer {
  readonly status: Outcome | 'pending';
  readonly handle: string;
  readonly route?: 'core' | 'local';
  readonly output?: unknown;
  readonly code?: string;
  readonly error?: string;
  readonly trust?: Trust;
  readonly waitingFor?: string;
}

export type Answer = z.infer<typeof approvalAnswer | typeof questionAnswer> | CallAnswer;

export interface Progress {
  readonly handle: string;
  readonly route: 'core' | 'local';
  /** This is unset until the call has been proposed. */
  readonly tool?: string;
  readonly result?: Pick<CallView, 'code' | 'output' | 'error' | 'trust'> & { outcome: Outcome };
  readonly waitingFor?: string;
}

/** Only a call that succeeded counts as approved or answered. */
export function answerOf({ handle, route, tool, result, waitingFor }: Progress): Answer {
  const isOfDevice = tool !== REQUEST_APPROVAL && tool !== ASK_USER;
  if (!result) return { status: 'pending', handle, waitingFor, ...(isOfDevice && { route }) };
  const { outcome: status, output } = result;
  const reason = result.error ?? undefined;
  if (isOfDevice) {
    const [code, trust] = [result.code ?? undefined, result.trust ?? undefined];
    return { status, handle, route, output, code, error: reason, trust };
  }
  if (status !== 'succeeded')
    return { status: tool === ASK_USER ? 'unanswered' : 'denied', handle, reason };
  return tool === ASK_USER
    ? { status: 'answered', handle, answer: (output as { answer: string }).answer }
    : { status: 'approved', handle };
}
