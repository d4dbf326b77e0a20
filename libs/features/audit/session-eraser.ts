import { Injectable } from '@nestjs/common';
import type { CallRecord, Origin, SessionEvent } from '#libs/contracts';
import { cancelRun } from '#libs/engine';
import { Eraser, Leases, Streams, type Author, type Recorded } from '#libs/eventing';
import { ArtifactErasure } from '#libs/features/ports';
import type { Grant } from '#libs/identity';
import { KeyedMutex } from '#libs/platform/concurrency';
import { Transcripts, childAddressOf, sessions } from '#libs/sessions';
import { pastCallsIn, recordOf } from './call-history';

/** This many call records stay well within the size of one append. */
const RECORDS_PER_EVENT = 2000;

type Deletion = Recorded<Extract<SessionEvent, { type: 'session.deleted' }>>;

/** Erases a session with the sessions of its child runs, and keeps a record of each call. */
@Injectable()
export class SessionEraser {
  private readonly mutex = new KeyedMutex();

  constructor(
    private readonly eraser: Eraser,
    private readonly streams: Streams,
    private readonly transcripts: Transcripts,
    private readonly artifacts: ArtifactErasure,
    private readonly leases: Leases,
  ) {}

  /** The check covers the sessions of child runs too, because they are erased with their parent. */
  async assertMayErase(caller: Grant, sessionId: string): Promise<void> {
    await this.artifacts.assertMayEraseAllOf(caller, sessionId);
    for (const child of childrenOf(await this.recordsOf(sessionId)))
      await this.assertMayErase(caller, child);
  }

  async tombstoneFor(sessionId: string, origin: Origin): Promise<SessionEvent> {
    const calls = await this.recordsOf(sessionId);
    const kept = { callCount: calls.length, calls: calls.slice(0, RECORDS_PER_EVENT) };
    return {
      type: 'session.deleted',
      data: { sessionId, origin, children: childrenOf(calls), ...kept },
    };
  }

  finish(sessionId: string): Promise<void> {
    return this.mutex.run(sessionId, async () => {
      const tombstone = await this.completedTombstone(sessionId);
      if (!tombstone) return;
      for (const child of tombstone.data.children) await this.eraseChild(child, tombstone);
      await this.eraser.truncateBefore(tombstone);
    });
  }

  /** Stores the call records that did not fit into the tombstone, before their events are gone. */
  private async completedTombstone(sessionId: string): Promise<Deletion | undefined> {
    let tombstone;
    for await (const event of this.transcripts.read(sessionId))
      if (event.type === 'session.deleted') tombstone = event;
    if (!tombstone) return undefined;

    const { revision: first, data } = tombstone;
    const keptBefore = (revision: number): number => (revision - first) * RECORDS_PER_EVENT;
    let records: CallRecord[] | undefined;
    const author = this.authorAfter(tombstone);
    for (let isDone = data.callCount <= RECORDS_PER_EVENT; !isDone;) {
      const { events } = await this.streams.decide(sessions, sessionId, author, {
        gather: async (_, { revision }) =>
          keptBefore(revision) < data.callCount && (records ??= await this.recordsOf(sessionId)),
        decide: (_, all, { revision }): SessionEvent[] => {
          if (!all) return [];
          const calls = all.slice(keptBefore(revision), keptBefore(revision + 1));
          return [{ type: 'session.calls_kept', data: { calls } }];
        },
      });
      isDone = events.length === 0;
    }
    return tombstone;
  }

  /** A child run's task was written in its parent's session, so the two are erased together. */
  private async eraseChild(sessionId: string, parent: Deletion): Promise<void> {
    for (let exists = true; exists;) {
      const { state } = await this.streams.decide(sessions, sessionId, this.authorAfter(parent), {
        gather: (child) =>
          child && !child.run ? this.tombstoneFor(sessionId, parent.data.origin) : undefined,
        decide: (child, tombstone) => {
          if (child?.run) return cancelRun(child.run, 'parent_ended');
          return tombstone ? [tombstone] : [];
        },
      });
      exists = state !== undefined;
    }
    await this.finish(sessionId);
  }

  private async recordsOf(sessionId: string): Promise<CallRecord[]> {
    const records = [];
    for await (const call of pastCallsIn(this.transcripts.read(sessionId)))
      records.push(recordOf(call));
    return records;
  }

  private authorAfter({ id, correlationId }: Deletion): Author {
    return { actor: this.leases.actor, correlationId, causationId: id };
  }
}

function childrenOf(calls: readonly CallRecord[]): string[] {
  return calls.flatMap(({ tool, callId, wasDispatched }) =>
    tool === 'delegate.run' && wasDispatched ? childAddressOf(callId).sessionId : [],
  );
}
