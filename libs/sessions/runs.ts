import { Injectable } from '@nestjs/common';
import { NotFound, type Credential, type SessionEvent } from '#libs/contracts';
import {
  claimedRun,
  openCall,
  type Claim,
  type IdKind,
  type Run,
  type Session,
} from '#libs/engine';
import {
  Leases,
  Streams,
  nextRevision,
  type AnyDecision,
  type Author,
  type Decided,
  type Loader,
} from '#libs/eventing';
import { authorOf } from '#libs/identity';
import { activeIn, loadActive } from './active-runs';
import { addressOf, type RunAddress } from './addresses';
import { LocalWorker, type ClaimedRun } from './local-worker';
import { onRun, type RunDecision, type SessionRun } from './run-decision';
import { CLAIMING, RunSequels } from './run-sequels';
import { sessionOf, sessions } from './session';
import { Transcripts } from './transcripts';

@Injectable()
export class Runs {
  constructor(
    private readonly streams: Streams,
    private readonly transcripts: Transcripts,
    private readonly sequels: RunSequels,
    private readonly worker: LocalWorker,
    private readonly leases: Leases,
  ) {}

  active(address: Omit<RunAddress, 'revision'>): Promise<SessionRun | undefined> {
    return loadActive(this.streams, address);
  }

  /** `end` is the revision that the session's next event will get. */
  async claimed(claim: Claim, from: Loader = this.streams): Promise<ClaimedRun & { end: number }> {
    const folded = await from.load(sessions, claim.sessionId);
    return { claim, ...claimedRun(folded.state, claim), end: nextRevision(folded) };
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

  /** Decides for a key or a device, on the run that the id belongs to, even if it has finished. */
  async decideFor<Facts>(
    { credential, requestId }: { readonly credential: Credential; readonly requestId?: string },
    kind: IdKind,
    id: string,
    decision: RunDecision<Facts>,
  ): Promise<readonly SessionEvent[]> {
    const address = addressOf(kind, id);
    const author = authorOf({ credential, requestId: requestId ?? address.runId });
    const onItsRun = onRun(decision, async (state) => {
      const session = sessionOf(credential.principalId, state, kind);
      const found = activeIn(session, address) ?? (await this.transcripts.ofRun(address));
      if (!found) throw new NotFound(kind);
      return { session, run: found.run };
    });
    return (await this.decideIn(address.sessionId, author, onItsRun)).events;
  }

  /** Decides for the worker that holds the claim, and returns the run if it is still active. */
  async decideUnder<Facts>(
    claim: Claim,
    decision: RunDecision<Facts>,
    author = this.node(claim),
  ): Promise<Run | null> {
    const fenced = onRun(decision, (session) => claimedRun(session, claim));
    return (await this.decideIn(claim.sessionId, author, fenced)).state?.run ?? null;
  }

  /** Decides for the core's own housekeeping, which has nothing to do once the run has finished. */
  decideIfActive<Facts>(
    address: RunAddress,
    decision: RunDecision<Facts>,
    author = this.node(address),
  ): Promise<Decided<Session, SessionEvent>> {
    const ifActive = onRun(decision, (session) => activeIn(session, address));
    return this.decideIn(address.sessionId, author, ifActive);
  }

  /** Decides on a session. This node's worker may join the append, and then gets the run. */
  async decideIn<Facts>(
    sessionId: string,
    author: Author,
    decision: AnyDecision<Session, SessionEvent, Facts>,
  ): Promise<Decided<Session, SessionEvent>> {
    const decided = await this.streams.decide(
      sessions,
      sessionId,
      author,
      decision,
      this.sequels.after,
    );
    const { state: session, stored } = decided;
    const hasClaimed = stored.some(({ type }) => CLAIMING.includes(type));
    if (hasClaimed && session?.run?.claim && this.sequels.isOurs(session)) {
      const claim = { sessionId, runId: session.run.id, epoch: session.run.claim.epoch };
      this.worker.take({ claim, session, run: session.run });
    }
    return decided;
  }

  private node({ runId }: { readonly runId: string }): Author {
    return { actor: this.leases.actor, correlationId: runId };
  }
}
