import type { Schemas, SessionItem } from 'throughline/client';
import type { Resolution } from '../approvals/decide';

type Result = Schemas['ToolSettledEvent']['data'];

/** A search leads to this revision. What a fork inherited has none. */
interface Findable {
  readonly revision?: number;
}

export interface Call {
  readonly id: string;
  readonly tool: string;
  readonly arguments: unknown;
  readonly judgement?: Schemas['Judgement'];
  readonly approval?: Schemas['ApprovalRequestedEvent']['data'];
  readonly resolution?: Resolution;
  readonly question?: Omit<Schemas['QuestionAskedEvent']['data'], 'callId'> & Findable;
  readonly answer?: { readonly content: string; readonly by?: { readonly id: string } } & Findable;
  readonly deviceId?: string | null;
  readonly childSessionId?: string;
  readonly isRunning?: boolean;
  readonly progress?: string;
  readonly result?: Result;
  readonly lateResult?: Result;
}

export function evolveCall(call: Call, item: SessionItem): Call {
  const { type, data } = item;
  switch (type) {
    case 'tool.judged':
      return { ...call, judgement: data };
    case 'approval.requested':
      return { ...call, deviceId: data.deviceId, approval: data, resolution: undefined };
    case 'approval.resolved':
      return { ...call, resolution: { ...data, resolvedBy: data.by } };
    case 'approval.voided':
      return { ...call, resolution: { status: 'void', resolvedBy: null, reason: null } };
    case 'question.asked':
      return { ...call, question: { ...data, revision: item.revision } };
    case 'question.answered':
      return { ...call, answer: { ...data, revision: item.revision } };
    case 'run.suspended':
      if (data.kind === 'HAND_OFF') return { ...call, deviceId: data.deviceId };
      return data.kind === 'CHILD_RUN' ? { ...call, childSessionId: data.childSessionId } : call;
    case 'tool.dispatched':
      return { ...call, deviceId: data.device?.id, isRunning: true };
    case 'tool.progress':
      return { ...call, progress: data.text };
    case 'tool.stranded':
      return { ...call, isRunning: false };
    case 'tool.settled':
      return { ...call, result: data };
    case 'tool.answered_late':
      return { ...call, lateResult: data };
    default:
      return call;
  }
}

type InheritedCall = Omit<Result, 'runId' | 'callId'> & Pick<Call, 'id' | 'tool' | 'arguments'>;

export function inheritedCall(
  { id, tool, arguments: args, ...result }: InheritedCall,
  runId: string,
): Call {
  const call = { id, tool, arguments: args, result: { ...result, runId, callId: id } };
  const [question, content] = [textIn(args, 'question'), textIn(result.output, 'answer')];
  if (tool !== 'conversation.ask_user' || question === undefined || content === undefined)
    return call;
  return { ...call, question: { runId, questionId: id, question }, answer: { content } };
}

function textIn(value: unknown, field: string): string | undefined {
  const text = (value as Record<string, unknown> | null | undefined)?.[field];
  return typeof text === 'string' ? text : undefined;
}
