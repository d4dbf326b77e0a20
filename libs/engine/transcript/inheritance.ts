import {
  textOf,
  type CallResult,
  type Compaction,
  type HistoryEntry,
  type Inheritance,
  type Note,
  type Origin,
  type SessionEvent,
} from '#libs/contracts';
import { isEnding } from '../runs/run';
import type { StoredEvent } from '../runs/run-fold';
import { withoutSearchResults } from './direct';
import { History } from './history';
import { memoriesQuotedIn } from './quoted-memories';

/** An artifact holds the whole of a longer output. */
const OUTPUT_LENGTH = 16_000;

const FOUND_LEFT_OUT = 'What this call found is not kept here. Search again if you need it.';

/** A summary stands right before the first message that it does not replace. */
export type Copy =
  | { readonly type: 'message.added'; readonly data: Note }
  | { readonly type: 'session.compacted'; readonly data: Compaction };

interface Source {
  readonly origin: Origin;
  readonly at: string;
  ending?: Inheritance['ending'];
}

/**
 * Turns the events of a session into what a fork of it inherits. A fork must not hold what can be
 * erased apart from its parent, so whatever quotes a memory or another session is left out.
 */
export class Inheritor {
  private readonly history = new History();
  /** Each entry of the history has its source here, under its revision. */
  private readonly sources = new Map<number, Source>();
  private readonly summaries: { readonly revision: number; readonly data: Compaction }[] = [];
  private readonly quoted: { readonly revision: number; readonly id: string }[] = [];
  private agent: Origin = { kind: 'agent', id: '' };
  private runStart: number | undefined;
  private last = -1;

  /** `quotes` tells whether the event may quote what is stored elsewhere. */
  add(event: StoredEvent, quotes: boolean): void {
    const { type, data, revision, at } = event;
    this.last = revision;
    this.history.add({ ...event, ...trimmed(event, quotes) });
    for (const id of memoriesQuotedIn(event)) this.quoted.push({ revision, id });
    if (type === 'session.opened') this.agent = { kind: 'agent', id: data.agent.name };
    if (type === 'session.compacted') this.summaries.push({ revision, data });
    if (type === 'tool.proposed') this.sources.set(revision, { origin: this.agent, at });
    if (type === 'message.added') {
      const inherited = data.runId === null ? data.inherited : undefined;
      this.sources.set(revision, {
        origin: data.origin,
        at: inherited?.at ?? at,
        ending: inherited?.ending,
      });
      if (data.runId !== null) this.runStart ??= revision;
    }
    if (isEnding(event)) this.end(event);
  }

  /** The copies reach up to this revision. A run that has not ended is left out whole. */
  get revision(): number {
    return this.runStart === undefined ? this.last : this.runStart - 1;
  }

  /** A reply may repeat a memory in its own words, so forgetting must know of the fork. */
  get memoryIds(): string[] {
    const inherited = this.quoted.filter(({ revision }) => revision <= this.revision);
    return [...new Set(inherited.map(({ id }) => id))];
  }

  get copies(): Copy[] {
    const entries = this.history.entries.filter(({ revision }) => revision <= this.revision);
    const copies: Copy[] = entries.map((entry) => ({
      type: 'message.added',
      data: this.copyOf(entry),
    }));
    const summary = this.summaries.findLast(({ revision }) => revision <= this.revision)?.data;
    const kept = entries.findIndex(({ revision }) => revision >= (summary?.keepsFrom ?? 0));
    if (summary?.memoryIds?.length !== 0) return copies;
    return copies.toSpliced(kept < 0 ? copies.length : kept, 0, {
      type: 'session.compacted',
      data: summary,
    });
  }

  private end({
    type,
    data,
  }: Extract<SessionEvent, { type: `run.${'completed' | 'failed' | 'cancelled'}` }>): void {
    this.runStart = undefined;
    if (type === 'run.completed') return;
    const { entries } = this.history;
    const isRefused = type === 'run.failed' && data.code === 'model.refused';
    const ending = isRefused ? 'refused' : type === 'run.failed' ? 'failed' : 'cancelled';
    const marked = isRefused
      ? entries.filter(({ runId }) => runId === data.runId)
      : entries.slice(-1);
    for (const { revision } of marked) Object.assign(this.sources.get(revision) ?? {}, { ending });
  }

  private copyOf(entry: HistoryEntry): Note {
    const { id: messageId, revision, role, content, trust, attachments, stopped } = entry;
    const { origin, at, ending } = this.sources.get(revision) ?? { origin: this.agent, at: '' };
    const calls = entry.calls.map(({ approvalReason: _, ...call }) => call) as Inheritance['calls'];
    return {
      runId: null,
      messageId,
      role,
      content,
      trust: trust ?? 'INTERNAL_TOOL',
      origin,
      attachments,
      stopped,
      idempotency: null,
      inherited: { at, calls, ending },
    };
  }
}

function trimmed({ type, data }: SessionEvent, quotes: boolean): object {
  if (type === 'tool.settled') return { data: { ...data, ...trimmedResult(data, quotes) } };
  if (type !== 'message.added' || !quotes) return {};
  return { data: { ...data, content: withoutSearchResults(data.content) } };
}

function trimmedResult({ output, artifact }: CallResult, quotes: boolean): Partial<CallResult> {
  const unreferenced = { memoryIds: undefined, sessionIds: undefined };
  if (quotes) return { output: FOUND_LEFT_OUT, artifact: undefined, ...unreferenced };
  return { output: artifact ? textOf(output).slice(0, OUTPUT_LENGTH) : output, ...unreferenced };
}
