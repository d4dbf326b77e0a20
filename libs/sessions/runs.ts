import { Injectable } from '@nestjs/common';
import { Credential, NotFound, type SessionEvent } from '#libs/contracts';
import {
  claimedRun,
  openCall,
  type Claim,
  type IdKind,
  type Run,
  type Session,
} from '#libs/engine';
import { Leases, Streams, type Author, type Decided, type Moment } from '#libs/eventing';
import { authorOf } from '#libs/identity';
import { addressOf, type RunAddress } from './addresses';
import { sessionOf, sessions } from './session';
import { Transcripts } from './transcripts';

interface SessionRun {
  readonly session: Session;
  readonly run: Run;
}

export interface ClaimedRun extends SessionRun {
  readonly claim: Claim;
}

type RunContext = Moment & { readonly session: Session };

/** A decision with `gather` reads its facts again before every attempt, as in the decide loop. */
export type RunDecision<Facts = never> =
  | ((run: Run, context: RunContext) => readonly SessionEvent[])
  | {
      readonly gather: (run: Run, context: RunContext) => Facts | Promise<Facts>;
      readonly decide: (run: Run, facts: Facts, context: RunContext) => readonly SessionEvent[];
    };

@Injectable()
export class Runs {
  constructor(
    private readonly streams: Streams,
    private readonly transcripts: Transcripts,
    private readonly leases: Leases,
  ) {}

  async active(address: Omit<RunAddress, 'revision'>): Promise<SessionRun | undefined> {
    return activeIn((await this.streams.load(sessions, address.sessionId)).state, address);
  }

  async claimed(claim: Claim): Promise<ClaimedRun> {
    const { state } = await this.streams.load(sessions, claim.sessionId);
    return { claim, ...claimedRun(state, claim) };
  }

  /** Returns the session in which the call is open, if it was dispatched to this device. */
  async sessionAwaiting(device: { id: string }, callId: string): Promise<Session | undefined> {
    const { session, run } = (await this.active(addressOf('call', callId))) ?? {};
    return run && openCall(run, callId)?.dispatch?.device?.id === device.id ? session : undefined;
  }

  /** Returns the run itself, or the child or grandchild that it waits for. */
  async innermost(run: Run): Promise<Run> {
    if (run.suspension?.kind !== 'CHILD_RUN') return run;
    const child = await this.active(addressOf('run', run.suspension.childRunId));
    return child ? this.innermost(child.run) : run;
  }

  /** A child run is orphaned once any run above it has ended. */
  async isOrphaned({ lineage }: Run): Promise<boolean> {
    if (!lineage) return false;
    const parent = await this.active(addressOf('run', lineage.parentRunId));
    return !parent || this.isOrphaned(parent.run);
  }

  /** Decides for a key or a device, on the run that the id belongs to, even if it has finished. */
  async decideFor<Facts>(
    { credential, requestId }: { readonly credential: Credential; readonly requestId?: string },
    kind: IdKind,
    id: string,
    decision: RunDecision<Facts>,
  ): Promise<readonly SessionEvent[]> {
    const address = addressOf(kind, id);
    const author = authorOf({ credential, requestId: requestId ?? address.runId });
    const { events } = await this.decide(address.sessionId, author, decision, async (state) => {
      const session = sessionOf(credential.principalId, state, kind);
      const found = activeIn(session, address) ?? (await this.transcripts.ofRun(address));
      if (!found) throw new NotFound(kind);
      return { session, run: found.run };
    });
    return events;
  }

  /** Decides for the worker that holds the claim, and returns the run if it is still active. */
  async decideUnder<Facts>(
    claim: Claim,
    decision: RunDecision<Facts>,
    author = this.node(claim),
  ): Promise<Run | null> {
    const { state } = await this.decide(claim.sessionId, author, decision, (session) =>
      claimedRun(session, claim),
    );
    return state?.run ?? null;
  }

  /** Decides for the core's own housekeeping, which has nothing to do once the run has finished. */
  decideIfActive<Facts>(
    address: RunAddress,
    decision: RunDecision<Facts>,
    author = this.node(address),
  ): Promise<Decided<Session, SessionEvent>> {
    return this.decide(address.sessionId, author, decision, (session) =>
      activeIn(session, address),
    );
  }

  private decide<Facts>(
    sessionId: string,
    author: Author,
    decision: RunDecision<Facts>,
    find: (session: Session | undefined) => SessionRun | undefined | Promise<SessionRun>,
  ): Promise<Decided<Session, SessionEvent>> {
    return this.streams.decide(sessions, sessionId, author, {
      gather: async (state, moment) => {
        const found = await find(state);
        if (!found) return () => [];
        const { run, session } = found;
        const context = { ...moment, session };
        if (typeof decision === 'function') return () => decision(run, context);
        const facts = await decision.gather(run, context);
        return () => decision.decide(run, facts, context);
      },
      decide: (_, decideOnFacts) => decideOnFacts(),
    });
  }

  private node({ runId }: { readonly runId: string }): Author {
    return { actor: this.leases.actor, correlationId: runId };
  }
}

function activeIn(
  session: Session | undefined,
  { runId }: Pick<Claim, 'runId'>,
): SessionRun | undefined {
  return session?.run?.id === runId ? { session, run: session.run } : undefined;
}
