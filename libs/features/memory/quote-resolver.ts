import { Injectable } from '@nestjs/common';
import type {
  CallResult,
  Compaction,
  MemoryView,
  Passage,
  PassageReference,
  SessionEvent,
} from '#libs/contracts';
import { History, mayQuoteSearch, withSearchResult } from '#libs/engine';
import { Streams, streamOf, type ChainedEvent } from '#libs/eventing';
import { ConversationQuotes } from '#libs/features/ports';
import { isJsonObject } from '#libs/platform/json';
import {
  addressOf,
  childAddressOf,
  sessionEvents,
  sessions,
  type MemoryQuotes,
} from '#libs/sessions';
import { memories } from './memory';
import {
  forgottenItemOf,
  foundItemOf,
  partOf,
  recollectionOf,
  type FoundReference,
} from './references';

const SUMMARY_WITHHELD = '[This summary is withheld, since it may quote a forgotten memory.]';

/** Release 0.1 stored a passage's text, where later releases store a reference. */
interface Copy {
  readonly id: string;
}

type Owner = string | null;

@Injectable()
export class QuoteResolver implements MemoryQuotes {
  constructor(
    private readonly streams: Streams,
    private readonly conversations: ConversationQuotes,
  ) {}

  mayBeIn(envelope: ChainedEvent): boolean {
    const event = sessionEvents.read(envelope);
    if (event?.type === 'message.added')
      return event.data.role === 'assistant' && mayQuoteSearch(event.data.content);
    if (event?.type === 'tool.settled') return mayQuote(event.data);
    return event?.type === 'session.compacted' || (!!event && memoriesGivenBy(event).length > 0);
  }

  async resolve<Event extends ChainedEvent>(envelope: Event): Promise<Event> {
    return { ...envelope, data: Object.assign({}, envelope.data, await this.changesTo(envelope)) };
  }

  /** Leaves out a passage whose memory has been forgotten since the search. */
  async refer<Reference>(
    principalId: string,
    passages: readonly Passage[],
    referenceTo: (memory: MemoryView, passage: Passage) => Reference,
  ): Promise<Reference[]> {
    const references = passages.map(async (passage) => {
      const memory = await this.find(principalId, passage.id);
      return memory ? [referenceTo(memory, passage)] : [];
    });
    return (await Promise.all(references)).flat();
  }

  private async changesTo(envelope: ChainedEvent): Promise<object> {
    const event = sessionEvents.read(envelope);
    const { principalId } = envelope;
    switch (event?.type) {
      case 'run.recalled':
        return { memories: await this.items(principalId, event.data.memories, recollectionOf) };
      case 'tool.settled':
        return { output: await this.output(principalId, event.data.callId, event.data) };
      case 'message.added': {
        const { runId, content } = event.data;
        return runId === null ? {} : { content: await this.reply(envelope, runId, content) };
      }
      case 'session.compacted':
        return this.summary(envelope, event.data);
      default:
        return {};
    }
  }

  private items<Reference extends PassageReference>(
    owner: Owner,
    stored: readonly (Reference | Copy)[],
    itemOf: (memory: MemoryView, reference: Reference) => object,
  ): Promise<object[]> {
    return Promise.all(
      stored.map(async (item) => {
        const memory = await this.find(owner, item.id);
        if (!memory) return forgottenItemOf(item.id);
        return 'span' in item ? itemOf(memory, item) : item;
      }),
    );
  }

  private async output(owner: Owner, callId: string, result: Result): Promise<unknown> {
    if (mayQuoteAsAnswer(result)) {
      const answer = await this.answerOfChild(callId);
      return answer === undefined ? result.output : { answer };
    }
    if (result.sessionIds) return this.conversations.resolve(owner, result.output);
    const part = partReadBy(result);
    if (part) return (await this.items(owner, [part], partOf))[0];
    return { method: 'keyword', items: await this.items(owner, foundBy(result), foundItemOf) };
  }

  /** Returns undefined for a call that started no child run, whatever its output looks like. */
  private async answerOfChild(callId: string): Promise<string | undefined> {
    const { sessionId, runId } = childAddressOf(callId);
    for await (const event of this.streams.read(sessions, sessionId)) {
      if (event.type !== 'message.added' || event.data.runId !== runId) continue;
      if (event.data.role === 'assistant' && mayQuoteSearch(event.data.content))
        return this.reply(event, runId, event.data.content);
    }
    return undefined;
  }

  /** A reply is filled in only with what its own run found, so that no text can make it show another memory. */
  private async reply(message: ChainedEvent, runId: string, content: string): Promise<string> {
    const history = new History();
    for await (const event of this.eventsBefore(message, addressOf('run', runId).revision))
      history.add(event);
    let reply = content;
    for (const call of history.calls.filter(mayQuote))
      reply = withSearchResult(reply, call, await this.output(message.principalId, call.id, call));
    return reply;
  }

  /** A summary of release 0.1 names no memories, and may quote any that its session was given. */
  private async summary(event: ChainedEvent, stored: Compaction): Promise<Partial<Compaction>> {
    const ids = new Set(stored.memoryIds);
    if (!stored.memoryIds)
      for await (const earlier of this.eventsBefore({ ...event, revision: stored.keepsFrom }, 0))
        for (const id of memoriesGivenBy(earlier)) ids.add(id);
    const memoryIds = [...ids];
    const found = await Promise.all(memoryIds.map((id) => this.find(event.principalId, id)));
    return found.includes(undefined)
      ? { memoryIds, summary: SUMMARY_WITHHELD, withheld: true }
      : { memoryIds };
  }

  private async *eventsBefore(
    { stream, revision }: ChainedEvent,
    fromRevision: number,
  ): AsyncIterable<SessionEvent & { revision: number }> {
    const sessionId = stream.slice(streamOf(sessions, '').length);
    for await (const event of this.streams.read(sessions, sessionId, fromRevision)) {
      if (event.revision >= revision) return;
      yield event;
    }
  }

  private async find(owner: Owner, id: string): Promise<MemoryView | undefined> {
    const { state } = await this.streams.load(memories, id);
    return state?.principalId === owner ? state : undefined;
  }
}

type Result = Pick<CallResult, 'memoryIds' | 'sessionIds'> & { readonly output: unknown };

function mayQuote(result: Result): boolean {
  const quotesMemory = foundBy(result).length > 0 || !!partReadBy(result);
  return quotesMemory || !!result.sessionIds || mayQuoteAsAnswer(result);
}

function partReadBy({ memoryIds, output }: Result): PassageReference | undefined {
  return memoryIds && (output as { part?: PassageReference }).part;
}

/** Only the memory tools set `memoryIds`, so no other tool's output can pass for a search result. */
function foundBy({ memoryIds, output }: Result): readonly (FoundReference | Copy)[] {
  return (memoryIds && (output as { items?: (FoundReference | Copy)[] }).items) ?? [];
}

/** The answer of a child run can be the `direct` agent's report of a search. */
function mayQuoteAsAnswer({ output }: Result): boolean {
  return isJsonObject(output) && typeof output.answer === 'string' && mayQuoteSearch(output.answer);
}

function memoriesGivenBy({ type, data }: SessionEvent): string[] {
  if (type === 'run.recalled') return data.memories.map(({ id }) => id);
  return type === 'tool.settled' ? foundBy(data).map(({ id }) => id) : [];
}
