import { Injectable } from '@nestjs/common';
import { trustOfAll, type CallResult } from '#libs/contracts';
import {
  Policy,
  declareTool,
  isShared,
  success,
  trustOfWorkIn,
  type Run,
  type Session,
} from '#libs/engine';
import { Streams } from '#libs/eventing';
import { probesFor, type Probe } from '#libs/platform/search';
import { AgentDirectory, BuiltIns, sessions } from '#libs/sessions';
import { exchangeAt } from './exchange';
import type { SessionReference } from './message-quotes';
import { SessionIndex, type Hit } from './ports';

const CONVERSATIONS_FOUND = 5;
const CANDIDATES = 50;

/** A weak match is left out, since it is seldom wanted and may taint the session. */
const RELEVANT_SHARE = 0.5;

/** The reply to a message is looked for among this many events. */
const EVENTS_READ = 200;

const SEARCH = declareTool({
  name: 'conversation.search',
  description: "Search the user's other conversations with you by keyword.",
  arguments: { required: { query: { type: 'string', minLength: 1, maxLength: 2000 } } },
  effect: 'read',
  requiredScopes: ['session.read'],
  idempotent: true,
  personal: true,
});

@Injectable()
export class ConversationSearchTool {
  constructor(
    private readonly index: SessionIndex,
    private readonly streams: Streams,
    private readonly agents: AgentDirectory,
    private readonly policy: Policy,
    builtIns: BuiltIns,
  ) {
    builtIns.add(SEARCH, ({ session, run, arguments: { query } }) =>
      this.search(session, run, probesFor(query, 'asked')),
    );
  }

  /** The result is stored as references, and gets the lowest trust among the sessions found. */
  private async search(session: Session, run: Run, probes: Probe[]): Promise<CallResult> {
    const { principalId, id, fork } = session;
    const { items: candidates } = await this.index.find(
      { principalId, probes, choice: { of: 'conversations' }, skipsForgotten: true },
      { limit: CANDIDATES, cursor: undefined },
    );
    const others = candidates.filter((it) => it.session.familyId !== (fork?.familyId ?? id));
    const hits = await this.clearedFor(session, run, others);
    const references = hits
      .filter(({ score }) => score >= (hits[0]?.score ?? 0) * RELEVANT_SHARE)
      .slice(0, CONVERSATIONS_FOUND)
      .map((hit) => this.referenceTo(hit, probes));
    const items = (await Promise.all(references)).flat();
    return {
      ...success({ method: 'keyword', items }, trustOfAll(items.map(({ trust }) => trust))),
      ...(items.length > 0 && { sessionIds: items.map(({ sessionId }) => sessionId) }),
    };
  }

  /** An agent's replies may hold whatever it was cleared for, so only its equals may find them. */
  private async clearedFor(session: Session, run: Run, hits: readonly Hit[]): Promise<Hit[]> {
    const { policy } = this;
    const usual = policy.definition.clearance;
    const searchers = [await this.agents.profileOf(session.agent), ...(run.lineage?.permits ?? [])];
    const held = searchers.map(({ clearance }) => clearance ?? usual);
    const cleared = hits.map(async (hit) => {
      const { agent: name, agentVersion: version } = hit.session;
      const needed = (await this.agents.profileOf({ name, version })).clearance ?? usual;
      const isCleared = held.every(
        (it) =>
          policy.rankOf(it) >= policy.rankOf(needed) &&
          needed.compartments.every((compartment) => it.compartments.includes(compartment)),
      );
      return isCleared ? [hit] : [];
    });
    return (await Promise.all(cleared)).flat();
  }

  /** Returns nothing for a session that has been erased since the search. */
  private async referenceTo(hit: Hit, probes: readonly Probe[]): Promise<SessionReference[]> {
    const { session, piece, titleRevision } = hit;
    const from = piece.isTitle ? 0 : piece.revision;
    const events = this.streams.read(sessions, session.id, from, EVENTS_READ);
    const quotes = await exchangeAt(piece, events, probes);
    // The state is read after the messages, so that it has any taint that came with them.
    const { state } = await this.streams.load(sessions, session.id);
    if (!state) return [];
    const trust = trustOfAll([
      trustOfWorkIn(state),
      ...quotes.map((it) => it.trust),
      ...(isShared(state) ? (['GUEST'] as const) : []),
    ]);
    const messages = quotes.map(({ revision, span }) => ({ revision, span }));
    return [{ sessionId: session.id, titleRevision, trust, messages }];
  }
}
