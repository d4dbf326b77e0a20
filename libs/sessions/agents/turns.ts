import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { DraftWriter, RecordUsage, Transcript, Turn } from '#libs/adapters/model';
import type { SessionEvent, Tokens } from '#libs/contracts';
import {
  History,
  assistantMessage,
  isShared,
  trustOfAgentIn,
  type Claim,
  type Session,
} from '#libs/engine';
import { newId, originOf } from '#libs/identity';
import type { Model } from '#libs/settings';
import { addressOf } from '../addresses';
import { Drafts } from '../drafts';
import type { ClaimedRun } from '../local-worker';
import { PromptFiles, Recall } from '../ports';
import { Runs } from '../runs';
import { timeZoneOf } from '../session';
import { ToolSets } from '../tools/tool-sets';
import { Transcripts } from '../transcripts';
import { BudgetGuard } from '../usage/budget-guard';
import { costMicrosOf, type Use } from '../usage/ledger';
import { Meter } from '../usage/meter';

const MAX_DEVICES_NAMED = 50;

/** Connects a model's step to the log, the live streams and the ledger. */
@Injectable()
export class ModelTurns {
  constructor(
    private readonly runs: Runs,
    private readonly transcripts: Transcripts,
    private readonly tools: ToolSets,
    private readonly drafts: Drafts,
    private readonly recall: Recall,
    private readonly files: PromptFiles,
    private readonly meter: Meter,
    private readonly budget: BudgetGuard,
  ) {}

  async of(claimed: ClaimedRun, model: Model, signal: AbortSignal): Promise<Turn> {
    const { claim, session, run } = claimed;
    if (run.steps === 0 && !run.hasRecalled) await this.recallMemories(claimed);
    // The model learns of no device that the run's submitter could not list.
    const mayListDevices = run.stamp.includes('session.read') && !isShared(session);
    const [tools, asleep] = await Promise.all([
      this.tools.describe(session),
      this.tools.asleep(session, mayListDevices ? 'all' : 'pinned'),
    ]);
    // A summary is written from the one before it, and so may quote the same memories.
    let memoryIds: readonly string[] = [];
    const store = async (eventFor: (current: Session) => SessionEvent): Promise<void> => {
      await this.runs.decideUnder(claim, (_, context) => [eventFor(context.session)]);
    };
    return {
      sessionId: session.id,
      runId: run.id,
      signal,
      tools,
      situation: {
        now: new Date().toISOString(),
        timeZone: timeZoneOf(run),
        asleep: asleep.slice(0, MAX_DEVICES_NAMED),
      },
      files: this.files.of(session),
      transcript: async () => {
        const transcript = await this.transcriptOf(claim);
        memoryIds = transcript.summary?.memoryIds ?? [];
        return transcript;
      },
      draft: () => this.draft(claim),
      record: (event) => store(() => event),
      warn: ({ code: warning, text: content }) =>
        store(({ agent, tainted }) =>
          assistantMessage(
            { runId: run.id, agent: agent.name, tainted },
            { messageId: newId(), content, warning },
          ),
        ),
      admit: (estimate) => this.admit(claimed, model, estimate, signal),
      announceDelay: (until) =>
        store(() => ({ type: 'run.delayed', data: { runId: run.id, until: until.toISOString() } })),
      compact: (summary, keepsFrom) =>
        store((current) => ({
          type: 'session.compacted',
          data: { summary, trust: trustOfAgentIn(current), keepsFrom, memoryIds },
        })),
    };
  }

  async admit(
    claimed: ClaimedRun,
    model: Model,
    estimate: Tokens,
    signal: AbortSignal,
  ): Promise<RecordUsage> {
    const { name, price } = model;
    const priced = (tokens: Tokens): Use =>
      useOf(claimed, { ...tokens, model: name, costMicros: costMicrosOf(tokens, price) });
    const requestId = randomUUID();
    const release = await this.budget.reserve(requestId, priced(estimate), model, signal);
    try {
      const request = await this.meter.begin(requestId, priced(estimate));
      return (tokens) =>
        this.meter.end(request, claimed.run.id, tokens && priced(tokens)).then(release);
    } catch (error) {
      await release();
      throw error;
    }
  }

  /** Memories are stored after the run's message, so that later prompts keep their prefix. */
  private async recallMemories({ claim, session, run }: ClaimedRun): Promise<void> {
    const { revision } = addressOf('run', run.id);
    let message = '';
    for await (const { type, data } of this.transcripts.between(session.id, revision, revision + 1))
      if (type === 'message.added') message = data.content;
    const memories = await this.recall.for(session, run, message, async () => {
      const known = new Set<string>();
      for await (const entry of History.read((await this.transcriptOf(claim)).events))
        for (const { text } of entry.memories ?? []) known.add(text);
      return known;
    });
    if (memories.length === 0) return;
    await this.runs.decideUnder(claim, () => [
      { type: 'run.recalled', data: { runId: run.id, memories } },
    ]);
  }

  /**
   * Reads from the latest compaction onwards, so the cost is bounded by the model's context. If
   * that summary is withheld, it reads from the start, and the conversation is summarised again.
   */
  private async transcriptOf(claim: Claim): Promise<Transcript> {
    const { session, end } = await this.runs.claimed(claim);
    const { id, compactedAt } = session;
    let summary;
    if (compactedAt !== undefined) {
      for await (const { type, data } of this.transcripts.between(id, compactedAt, compactedAt + 1))
        if (type === 'session.compacted' && !data.withheld) summary = data;
    }
    return { summary, events: this.transcripts.between(id, summary?.keepsFrom ?? 0, end) };
  }

  private draft({ runId }: Claim): DraftWriter {
    const messageId = newId();
    let offset = 0;
    const write = (text: string): void => {
      this.drafts.publish({ type: 'message.delta', data: { runId, messageId, offset, text } });
      offset += text.length;
    };
    return { messageId, write };
  }
}

export function useOf(
  { session, run }: ClaimedRun,
  spent: Tokens & Pick<Use, 'model' | 'costMicros'>,
): Use {
  const { principalId, id: sessionId, agent } = session;
  const submitter = originOf(run.submitter);
  return { principalId, sessionId, runId: run.id, agent, submitter, ...spent };
}
