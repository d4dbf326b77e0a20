import {
  Command,
  CommandHandler,
  Query,
  QueryHandler,
  type ICommandHandler,
  type IQueryHandler,
} from '@nestjs/cqrs';
import type { HistoryEntry, RunAccepted } from '#libs/contracts';
import { History, StaleClaim, endsClaim } from '#libs/engine';
import { Leases, LiveFeed, Reader, streamOf, type Listing, type PageRequest } from '#libs/eventing';
import type { Caller } from '#libs/identity';
import { Wakeup } from '#libs/platform/concurrency';
import { addressOf } from '../../addresses';
import { Drafts } from '../../drafts';
import { sessionEvents, sessions } from '../../session';
import { Transcripts } from '../../transcripts';
import { OutsideClaims } from './claims';

const PLACES_PER_RUN = 1_000_000;

/** Renews the lease, then waits up to `waitSeconds` to report a cancellation at once. */
export class RenewClaim extends Command<RunAccepted> {
  constructor(
    readonly caller: Caller,
    readonly claimId: string,
    readonly waitSeconds: number,
    readonly signal: AbortSignal,
  ) {
    super();
  }
}

@CommandHandler(RenewClaim)
export class RenewClaimHandler implements ICommandHandler<RenewClaim> {
  constructor(
    private readonly claims: OutsideClaims,
    private readonly leases: Leases,
    private readonly feed: LiveFeed,
  ) {}

  async execute({ caller, claimId, waitSeconds, signal }: RenewClaim): Promise<RunAccepted> {
    const { claim, holder, leaseSeconds } = await this.claims.heldBy(caller, claimId);
    const ended = new Wakeup();
    const subscription = this.feed
      .ofKind(sessionEvents, streamOf(sessions, claim.sessionId))
      .subscribe((event) => {
        if (endsClaim(event, claim)) ended.notify();
      });
    try {
      await this.leases.extendGuest(holder, leaseSeconds);
      // The claim may have ended before the subscription began.
      await this.claims.heldBy(caller, claimId);
      await ended.wait(0, Math.min(waitSeconds, leaseSeconds / 3) * 1000, signal);
      if (ended.count > 0) throw new StaleClaim(claim);
      return { runId: claim.runId };
    } finally {
      subscription.unsubscribe();
    }
  }
}

export class SendDraft extends Command<RunAccepted> {
  constructor(
    readonly caller: Caller,
    readonly claimId: string,
    readonly offset: number,
    readonly text: string,
  ) {
    super();
  }
}

@CommandHandler(SendDraft)
export class SendDraftHandler implements ICommandHandler<SendDraft> {
  constructor(
    private readonly claims: OutsideClaims,
    private readonly drafts: Drafts,
  ) {}

  async execute({ caller, claimId, offset, text }: SendDraft): Promise<RunAccepted> {
    const { claim, messageId } = await this.claims.heldBy(caller, claimId);
    const { runId } = claim;
    this.drafts.publish({ type: 'message.delta', data: { runId, messageId, offset, text } });
    return { runId };
  }
}

/** A worker reads a conversation only while it holds a claim in it. */
export class ReadHistory extends Query<Listing<HistoryEntry>> {
  constructor(
    readonly caller: Caller,
    readonly claimId: string,
    readonly page: PageRequest,
  ) {
    super();
  }
}

@QueryHandler(ReadHistory)
export class ReadHistoryHandler implements IQueryHandler<ReadHistory> {
  constructor(
    private readonly claims: OutsideClaims,
    private readonly transcripts: Transcripts,
    private readonly reader: Reader,
  ) {}

  async execute({ caller, claimId, page }: ReadHistory): Promise<Listing<HistoryEntry>> {
    const { session } = await this.claims.heldBy(caller, claimId);
    const pager = this.reader.pager(`history of ${session.id}`, page);
    return pager.take(
      this.entriesAfter(session.id, Number(pager.after ?? 0)),
      ({ place }) => place,
      ({ entry }) => entry,
    );
  }

  /**
   * A message that steers stands before the step that it follows, so a revision cannot say where to
   * read on. A place holds the revision at which a run began, and a count of entries from there.
   */
  private async *entriesAfter(
    sessionId: string,
    after: number,
  ): AsyncIterable<{ entry: HistoryEntry; place: number }> {
    const from = Math.floor(after / PLACES_PER_RUN);
    let place = from * PLACES_PER_RUN;
    for await (const entry of History.read(this.transcripts.read(sessionId, from))) {
      const { runId, revision } = entry;
      if (runId !== null && addressOf('run', runId).revision === revision)
        place = revision * PLACES_PER_RUN;
      place += 1;
      if (place > after) yield { entry, place };
    }
  }
}
