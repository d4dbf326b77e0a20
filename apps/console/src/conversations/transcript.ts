import type { Schemas, SessionItem } from 'throughline/client';
import { evolveCall, inheritedCall, type Call } from './calls';

type MessageAdded = Schemas['MessageAddedEvent'];

export type Message = MessageAdded['data'] & {
  readonly id: string;
  readonly at: string;
  readonly revision: number;
  /** The message steered a run that ended before the agent read it. */
  readonly wasMissed?: boolean;
};

export type Ending =
  | { readonly is: 'completed' }
  | { readonly is: 'cancelled'; readonly reason?: Schemas['RunCancelledEvent']['data']['reason'] }
  | { readonly is: 'failed'; readonly detail?: string };

/** A turn is a run as the user reads it: their message, and everything that followed from it. */
export interface Turn {
  /** A turn that is inherited, or that holds only notes, has the id of its first message. */
  readonly runId: string;
  readonly revision: number;
  readonly parts: readonly (Message | Call)[];
  /** These messages have joined the run. They become parts where the agent reads them. */
  readonly unread: readonly Message[];
  readonly memories?: readonly Schemas['Recollection'][];
  readonly suspension?: Schemas['RunSuspendedEvent']['data'] | null;
  /** A rate limit holds the next step up until this time. */
  readonly delayedUntil?: string;
  readonly ending?: Ending;
}

export function turnBegunBy({ type, data }: SessionItem): string | undefined {
  if (type !== 'message.added' || data.role !== 'user' || 'steeredBy' in data) return undefined;
  return data.runId ?? ('inherited' in data ? data.messageId : undefined);
}

/** Returns the messages that a retry sends again. A note asks for nothing, so it has none. */
export function requestOf({ parts }: Turn): [Message, ...Message[]] | undefined {
  const [first, ...others] = parts
    .filter((part) => 'role' in part)
    .filter((it) => it.role === 'user' && (it.runId !== null || 'inherited' in it));
  return first && [first, ...others];
}

/** An event changes one turn, so the others need not be drawn again. */
export function evolve(turns: readonly Turn[], item: SessionItem): readonly Turn[] {
  const last = turns.at(-1);
  if (item.type === 'message.added' && (!last || turnBegunBy(item))) {
    const { data, revision } = item;
    const ending = data.runId === null ? ({ is: 'completed' } as const) : undefined;
    const turn = { runId: data.runId ?? data.messageId, revision, parts: [], unread: [], ending };
    return [...turns, evolveTurn(turn, item)];
  }
  if (item.type === 'tool.answered_late')
    return turns.map((turn) => (turn.runId === item.data.runId ? evolveTurn(turn, item) : turn));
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
      return withMessage(turn, item);
    case 'run.steered':
      return { ...turn, parts: [...parts, ...turn.unread], unread: [] };
    case 'run.delayed':
      return { ...turn, delayedUntil: data.until };
    case 'run.recalled':
      return { ...turn, memories: data.memories.filter((memory) => 'text' in memory) };
    case 'tool.proposed':
      return {
        ...turn,
        delayedUntil: undefined,
        parts: [...parts, { id: data.callId, tool: data.tool, arguments: data.arguments }],
      };
    case 'run.suspended':
      return { ...turn, suspension: data };
    case 'run.resumed':
      return { ...turn, suspension: null };
    case 'run.completed':
      return ended(turn, { is: 'completed' });
    case 'run.cancelled':
      return ended(turn, { is: 'cancelled', reason: data.reason });
    case 'run.failed':
      return ended(turn, { is: 'failed', detail: data.detail });
    default:
      return turn;
  }
}

function ended(turn: Turn, ending: Ending): Turn {
  const missed = turn.unread.map((message) => ({ ...message, wasMissed: true }));
  return { ...turn, parts: [...turn.parts, ...missed], unread: [], suspension: null, ending };
}

function withMessage(turn: Turn, { data, at, revision }: MessageAdded): Turn {
  const inherited = 'inherited' in data ? data.inherited : undefined;
  const message = { ...data, id: data.messageId, at: inherited?.at ?? at, revision };
  if ('steeredBy' in data) return { ...turn, unread: [...turn.unread, message] };
  const calls = inherited?.calls.map((call) => inheritedCall(call, turn.runId)) ?? [];
  return {
    ...turn,
    parts: [...turn.parts, message, ...calls],
    delayedUntil: data.runId === null ? turn.delayedUntil : undefined,
    ...(inherited?.ending && {
      ending: { is: inherited.ending === 'cancelled' ? 'cancelled' : 'failed' },
    }),
  };
}
