import type { Schemas, SessionItem } from 'throughline/client';
import type { Resolution } from '../approvals/decide';

type Result = Schemas['ToolSettledEvent']['data'];

export type Message = Schemas['MessageAddedEvent']['data'] & { id: string; at: string };

export interface Call {
  readonly id: string;
  readonly tool: string;
  readonly arguments: unknown;
  readonly judgement?: Schemas['Judgement'];
  readonly approval?: Schemas['ApprovalRequestedEvent']['data'];
  readonly resolution?: Resolution;
  readonly question?: Schemas['QuestionAskedEvent']['data'];
  readonly answer?: Schemas['QuestionAnsweredEvent']['data'];
  readonly deviceId?: string | null;
  readonly childSessionId?: string;
  readonly isRunning?: boolean;
  readonly progress?: string;
  readonly result?: Result;
  readonly lateResult?: Result;
}

/** A turn is a run as the user reads it: their message, and everything that followed from it. */
export interface Turn {
  readonly runId: string;
  readonly parts: readonly (Message | Call)[];
  readonly memories?: readonly Schemas['Recollection'][];
  readonly suspension?: Schemas['RunSuspendedEvent']['data'] | null;
  readonly ending?: { type: 'run.completed' | 'run.cancelled' } | Schemas['RunFailedEvent'];
}

export function runBegunBy({ type, data }: SessionItem): string | undefined {
  return type === 'message.added' && data.role === 'user' ? (data.runId ?? undefined) : undefined;
}

/** An event changes one turn, so the others need not be drawn again. */
export function evolve(turns: readonly Turn[], item: SessionItem): readonly Turn[] {
  const begun = runBegunBy(item);
  if (begun) return [...turns, evolveTurn({ runId: begun, parts: [] }, item)];
  if (item.type === 'tool.answered_late')
    return turns.map((turn) => (turn.runId === item.data.runId ? evolveTurn(turn, item) : turn));
  const last = turns.at(-1);
  if (!last && item.type === 'message.added')
    return [
      evolveTurn(
        { runId: item.data.messageId, parts: [], ending: { type: 'run.completed' } },
        item,
      ),
    ];
  if (!last || !('runId' in item.data)) return turns;
  // A note has no run, so it is shown with the turn that it follows.
  const runId = item.data.runId ?? last.runId;
  return runId === last.runId ? turns.with(-1, evolveTurn(last, item)) : turns;
}

function evolveTurn(before: Turn, item: SessionItem): Turn {
  const { type, data } = item;
  const callId = 'callId' in data ? data.callId : undefined;
  const parts = before.parts.map((part) =>
    part.id === callId && 'tool' in part ? evolveCall(part, item) : part,
  );
  const turn = { ...before, parts };
  switch (type) {
    case 'message.added':
      return { ...turn, parts: [...parts, { ...data, id: data.messageId, at: item.at }] };
    case 'run.recalled':
      return { ...turn, memories: data.memories.filter((memory) => 'text' in memory) };
    case 'tool.proposed':
      return {
        ...turn,
        parts: [...parts, { id: data.callId, tool: data.tool, arguments: data.arguments }],
      };
    case 'run.suspended':
      return { ...turn, suspension: data };
    case 'run.resumed':
      return { ...turn, suspension: null };
    case 'run.completed':
    case 'run.cancelled':
    case 'run.failed':
      return { ...turn, suspension: null, ending: item };
    default:
      return turn;
  }
}

function evolveCall(call: Call, { type, data }: SessionItem): Call {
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
      return { ...call, question: data };
    case 'question.answered':
      return { ...call, answer: data };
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
