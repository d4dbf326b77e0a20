import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Subject, auditTime, buffer, concatMap, filter, type Observable } from 'rxjs';
import { Database } from '#libs/database';
import { Leases, Topics } from '#libs/eventing';
import { Log, messageOf } from '#libs/logging';
import type { Draft } from '#libs/protocol';
import { addressOf } from './ids';

const CHANNEL = 'throughline_drafts';
const COALESCE_MS = 40;

/** At six bytes of JSON for the worst of them, this many code units fit into one `NOTIFY`. */
const PIECE_LENGTH = 1200;

/** Carries drafts to the streams of this node at once, and to other nodes in coalesced batches. */
@Injectable()
export class Drafts implements OnModuleDestroy {
  private readonly sessions = new Topics<Draft>();
  private readonly outgoing = new Subject<Draft>();

  constructor(database: Database, { nodeId }: Leases, log: Log) {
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

  onModuleDestroy(): void {
    this.outgoing.complete();
  }

  private deliver(draft: Draft): void {
    this.sessions.publish(addressOf('run', draft.data.runId).sessionId, draft);
  }
}

/** Joins each message's deltas, keeps each call's latest progress, and cuts both to size. */
export function coalesce(drafts: readonly Draft[]): Draft[] {
  const latest = new Map<string, Draft>();
  for (const draft of drafts) {
    const key = draft.type === 'message.delta' ? draft.data.messageId : draft.data.callId;
    const earlier = latest.get(key);
    latest.set(
      key,
      earlier?.type === 'message.delta'
        ? { ...earlier, data: { ...earlier.data, text: earlier.data.text + draft.data.text } }
        : draft,
    );
  }
  return [...latest.values()].flatMap(piecesOf);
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
