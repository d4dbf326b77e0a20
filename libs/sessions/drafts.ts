import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Subject, auditTime, buffer, concatMap, filter, type Observable } from 'rxjs';
import type { Draft } from '#libs/contracts';
import { endingOf } from '#libs/engine';
import { Database, Leases, LiveFeed, Topics } from '#libs/eventing';
import { Log, messageOf } from '#libs/platform/logging';
import { addressOf } from './addresses';
import { sessionEvents } from './session';

type Delta = Extract<Draft, { type: 'message.delta' }>;

const CHANNEL = 'throughline_drafts';
const COALESCE_MS = 40;

/** Even if each code unit takes six bytes of JSON, this many fit into one `NOTIFY`. */
const PIECE_LENGTH = 1200;

/** Carries drafts to the streams of this node at once, and to other nodes in coalesced batches. */
@Injectable()
export class Drafts implements OnModuleDestroy {
  private readonly sessions = new Topics<Draft>();
  private readonly outgoing = new Subject<Draft>();
  /** This holds each run's reply so far, for a reader who joins in the middle of it. */
  private readonly replies = new LRUCache<string, Delta>({
    maxSize: 16 * 1024 * 1024,
    sizeCalculation: ({ data }) => data.text.length + 200,
  });

  constructor(database: Database, { nodeId }: Leases, feed: LiveFeed, log: Log) {
    feed.ofKind(sessionEvents).subscribe((event) => {
      const { type, data } = event;
      if (!('runId' in data) || data.runId === null) return;
      const isReplaced =
        type === 'message.added' &&
        this.replies.peek(data.runId)?.data.messageId === data.messageId;
      if (isReplaced || endingOf(event)) this.replies.delete(data.runId);
    });
    database.notifications.listen(CHANNEL, (payload) => {
      const { from, draft } = JSON.parse(payload) as { from: string; draft: Draft };
      if (from !== nodeId) this.deliver(draft);
    });
    const send = (drafts: Draft[]): Promise<void> =>
      database.notifications
        .notify(
          CHANNEL,
          coalesce(drafts).map((draft) => JSON.stringify({ from: nodeId, draft })),
        )
        .catch((error: unknown) => {
          log.debug('dropped drafts', { error: messageOf(error) });
        });
    this.outgoing
      .pipe(
        buffer(this.outgoing.pipe(auditTime(COALESCE_MS))),
        filter((drafts) => drafts.length > 0),
        concatMap(send),
      )
      .subscribe();
  }

  publish(draft: Draft): void {
    this.deliver(draft);
    this.outgoing.next(draft);
  }

  of(sessionId: string): Observable<Draft> {
    return this.sessions.of(sessionId);
  }

  replyOf(runId: string): Delta | undefined {
    return this.replies.get(runId);
  }

  onModuleDestroy(): void {
    this.outgoing.complete();
  }

  private deliver(draft: Draft): void {
    if (draft.type === 'message.delta') {
      const { runId, offset } = draft.data;
      const reply = offset === 0 ? draft : joined(this.replies.get(runId), draft);
      if (reply) this.replies.set(runId, reply);
    }
    this.sessions.publish(addressOf('run', draft.data.runId).sessionId, draft);
  }
}

/** Joins each message's deltas, keeps each call's latest progress, and cuts both to size. */
export function coalesce(drafts: readonly Draft[]): Draft[] {
  const kept: Draft[] = [];
  const places = new Map<string, number>();
  for (const draft of drafts) {
    const key = draft.type === 'message.delta' ? draft.data.messageId : draft.data.callId;
    const place = places.get(key) ?? kept.length;
    const merged = draft.type === 'message.delta' ? joined(kept[place], draft) : draft;
    places.set(key, merged ? place : kept.length);
    kept[merged ? place : kept.length] = merged ?? draft;
  }
  return kept.flatMap(piecesOf);
}

/** Returns undefined unless the second delta begins where the first ends. */
function joined(first: Draft | undefined, { data: next }: Delta): Delta | undefined {
  if (first?.type !== 'message.delta' || first.data.messageId !== next.messageId) return undefined;
  const { offset, text } = first.data;
  if (offset + text.length !== next.offset) return undefined;
  return { ...first, data: { ...first.data, text: text + next.text } };
}

function piecesOf(draft: Draft): Draft[] {
  const { text } = draft.data;
  if (draft.type === 'tool.progress') {
    return [{ ...draft, data: { ...draft.data, text: text.slice(0, PIECE_LENGTH) } }];
  }
  return Array.from({ length: Math.ceil(text.length / PIECE_LENGTH) }, (_, n) => {
    const start = n * PIECE_LENGTH;
    const piece = {
      offset: draft.data.offset + start,
      text: text.slice(start, start + PIECE_LENGTH),
    };
    return { ...draft, data: { ...draft.data, ...piece } };
  });
}
