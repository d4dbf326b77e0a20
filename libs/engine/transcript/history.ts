import type { CallView, HistoryEntry, SessionEvent } from '#libs/contracts';
import { isEnding } from '../runs/run';
import type { TrailEvent } from '../trail/events';

export type NumberedEvent = (SessionEvent | TrailEvent) & { readonly revision: number };

/** A history shows a conversation as messages and steps. A step holds its calls with their results. */
export class History {
  readonly entries: HistoryEntry[] = [];
  private readonly open = new Map<string, CallView>();
  /** A message that steers enters the history where the agent read it, which may be after a step. */
  private readonly unread: HistoryEntry[] = [];
  /** A step is one append, so only a proposal at this revision belongs to the last entry. */
  private nextInStep = -1;

  static of(events: Iterable<NumberedEvent>): History {
    const history = new History();
    for (const event of events) history.add(event);
    return history;
  }

  /** Yields each entry as soon as no later event can change it, so that memory stays bounded. */
  static async *read(
    events: AsyncIterable<NumberedEvent> | Iterable<NumberedEvent>,
  ): AsyncIterable<HistoryEntry> {
    const history = new History();
    for await (const event of events) {
      history.add(event);
      if (history.open.size === 0) yield* history.entries.splice(0, history.entries.length - 1);
    }
    yield* history.entries;
  }

  get calls(): CallView[] {
    return this.entries.flatMap(({ calls }) => calls);
  }

  add(event: NumberedEvent): void {
    const { type, data, revision } = event;
    if (type === 'message.added' && !data.warning) {
      const { messageId: id, runId, role, content, trust, attachments, stopped } = data;
      const marks = { ...(attachments && { attachments }), ...(stopped && { stopped }) };
      const calls = runId === null ? [...(data.inherited?.calls ?? [])] : [];
      const entry = { id, revision, runId, role, content, trust, calls, ...marks };
      (runId !== null && data.steeredBy ? this.unread : this.entries).push(entry);
      if (role === 'assistant' && runId !== null) this.nextInStep = revision + 1;
    } else if (type === 'run.steered' || isEnding(event)) {
      this.entries.push(...this.unread.splice(0));
    } else if (type === 'approval.resolved') {
      const call = this.open.get(data.callId);
      if (call && data.status === 'approved' && data.reason) call.approvalReason = data.reason;
    } else if (type === 'run.recalled') {
      Object.assign(this.entries.at(-1) ?? {}, { memories: data.memories });
    } else if (type === 'tool.proposed') {
      const { callId: id, runId, tool } = data;
      const withoutText = { role: 'assistant' as const, content: '', trust: null, calls: [] };
      if (revision !== this.nextInStep) this.entries.push({ id, revision, runId, ...withoutText });
      const unsettled = { outcome: null, code: null, output: null, error: null, trust: null };
      const call = { id, tool, arguments: data.arguments, ...unsettled };
      this.entries.at(-1)?.calls.push(call);
      this.open.set(id, call);
      this.nextInStep = revision + 1;
    } else if (type === 'tool.settled') {
      const { runId: _, callId, ...result } = data;
      Object.assign(this.open.get(callId) ?? {}, result);
      this.open.delete(callId);
    }
  }
}
