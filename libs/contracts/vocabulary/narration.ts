import type { RunEvent } from '../events/session';
import type { CallResult } from '../events/transcript';
import type { Delta, Draft } from './live-items';

/** An item is a session's stored event, or a draft. A narration ignores the types that it does not know. */
interface StreamItem {
  readonly type: string;
  readonly data: unknown;
}

export interface ToldCall {
  readonly id: string;
  readonly tool: string;
  readonly arguments: unknown;
}

export type ToldResult = Pick<CallResult, 'outcome' | 'code' | 'output' | 'error'>;

/** An ask is an approval or a question, which a person must answer before the run goes on. */
export type Ask = { readonly id: string; readonly runId: string; readonly call: ToldCall } & (
  | { readonly kind: 'approval'; readonly expiresAt: string }
  | { readonly kind: 'question'; readonly question: string }
);

/** Each text begins, grows, and then ends or is retracted, before anything else is told. */
export type Beat =
  | { readonly is: 'text begins' | 'text ends' | 'text retracted'; readonly messageId: string }
  | { readonly is: 'text grows'; readonly messageId: string; readonly text: string }
  | { readonly is: 'call' | 'running'; readonly call: ToldCall }
  | { readonly is: 'result'; readonly call: ToldCall; readonly result: ToldResult }
  | { readonly is: 'waiting'; readonly runId: string; readonly askId: string }
  | { readonly is: 'completed' | 'cancelled' }
  | { readonly is: 'failed'; readonly code: string; readonly detail: string };

interface Wait {
  readonly callId: string;
  readonly approvalId?: string;
  readonly questionId?: string;
}

export function askIdOf(suspension: Wait | null | undefined): string | undefined {
  return suspension?.approvalId ?? suspension?.questionId;
}

/**
 * Turns one run's events and drafts into what a chat shows. Drafts may overlap, stop short or
 * belong to an abandoned attempt, but a text that ends is always exactly the stored one. If it is
 * given the events of child runs too, it shows their calls and asks, but not their messages.
 */
export class Narration {
  private draft: { messageId: string; text: string } | undefined;
  private readonly closed = new Set<string>();
  /** These calls have no result yet. */
  private readonly calls = new Map<string, ToldCall>();
  private readonly asked = new Map<string, Ask>();

  constructor(readonly runId: string) {}

  get asks(): Ask[] {
    return [...this.asked.values()];
  }

  tell(item: StreamItem): Beat[] {
    const event = item as RunEvent | Draft;
    const isOwn = event.data.runId === this.runId;
    // Drafts travel apart from events, and can overtake the results of the step before.
    if (event.type === 'message.delta')
      return isOwn && this.calls.size === 0 ? this.grow(event.data) : [];
    if (event.type === 'message.added')
      return isOwn && event.data.role === 'assistant' ? this.finish(event.data) : [];
    const beat = this.beatOf(event, isOwn);
    return beat ? [...this.retract(), beat] : [];
  }

  private beatOf({ type, data }: RunEvent | Draft, isOwn: boolean): Beat | undefined {
    const { runId } = data;
    if (type === 'tool.proposed') {
      const call = { id: data.callId, tool: data.tool, arguments: data.arguments };
      this.calls.set(call.id, call);
      return { is: 'call', call };
    }
    if (isOwn && type === 'run.completed') return { is: 'completed' };
    if (isOwn && type === 'run.cancelled') return { is: 'cancelled' };
    if (isOwn && type === 'run.failed')
      return { is: 'failed', code: data.code, detail: data.detail };

    const call = 'callId' in data && this.calls.get(data.callId);
    if (!call) return undefined;
    if (type === 'tool.dispatched') return { is: 'running', call };
    if (type === 'approval.requested') {
      const { approvalId: id, expiresAt } = data;
      this.asked.set(call.id, { kind: 'approval', id, runId, call, expiresAt });
    } else if (type === 'question.asked') {
      const { questionId: id, question } = data;
      this.asked.set(call.id, { kind: 'question', id, runId, call, question });
    } else if (type === 'approval.resolved') {
      this.asked.delete(call.id);
    } else if (type === 'tool.settled') {
      this.asked.delete(call.id);
      this.calls.delete(call.id);
      const { outcome, code, output, error } = data;
      return { is: 'result', call, result: { outcome, code, output, error } };
    } else if (type === 'run.suspended') {
      const askId = askIdOf(data);
      if (askId) return { is: 'waiting', runId, askId };
    }
    return undefined;
  }

  private grow({ messageId, offset, text }: Omit<Delta, 'runId'>): Beat[] {
    const held = this.draft?.messageId === messageId ? this.draft.text : '';
    const added = offset <= held.length ? text.slice(held.length - offset) : '';
    if (added === '' || this.closed.has(messageId)) return [];
    const opening: Beat[] =
      held === '' ? [...this.retract(), { is: 'text begins', messageId }] : [];
    this.draft = { messageId, text: held + added };
    return [...opening, { is: 'text grows', messageId, text: added }];
  }

  private finish({ messageId, content }: { messageId: string; content: string }): Beat[] {
    const isPrefix = this.draft?.messageId === messageId && content.startsWith(this.draft.text);
    const beats = isPrefix ? [] : this.retract();
    this.closed.delete(messageId);
    beats.push(...this.grow({ messageId, offset: 0, text: content }));
    if (this.draft) beats.push({ is: 'text ends', messageId });
    this.closed.add(messageId);
    this.draft = undefined;
    return beats;
  }

  private retract(): Beat[] {
    if (!this.draft) return [];
    const { messageId } = this.draft;
    this.closed.add(messageId);
    this.draft = undefined;
    return [{ is: 'text retracted', messageId }];
  }
}
