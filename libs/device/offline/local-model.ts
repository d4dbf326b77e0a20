import { randomBytes } from 'node:crypto';
import { modelStep, type Transcript, type Turn } from '#libs/adapters/model';
import type { LocalTool } from '#libs/client';
import { DEVICE_TOOL_SCOPES, ownTimeZone, type ToolView } from '#libs/contracts';
import {
  assistantMessage,
  matchesAny,
  policyOf,
  toolPrefixOf,
  trustOfAgentIn,
  type Delegation,
  type LocalRun,
  type Step,
  type TrailEvent,
} from '#libs/engine';
import type { Limits, Model, Models } from '#libs/settings';
import { isLoopback } from '#libs/settings/environment';
import { OfflineRefusal } from './home';

export function newMessageId(): string {
  return randomBytes(12).toString('hex');
}

/** Returns the tools that a session would be offered: those within scope that the agent enables. */
export function toolsUnder(delegation: Delegation, tools: readonly LocalTool[]): ToolView[] {
  return tools.flatMap(({ offer }) => {
    const name = toolPrefixOf(delegation) + offer.name;
    const effect = policyOf(delegation).effectOf(name, offer.effect);
    const isOffered =
      delegation.scopes.includes(DEVICE_TOOL_SCOPES[effect]) &&
      matchesAny(delegation.agent.tools, name);
    return isOffered ? { ...offer, name, effect, deviceId: delegation.deviceId } : [];
  });
}

/** Takes a run's steps with the core's own model step, against a server on this machine. */
export class LocalModel {
  private readonly model: Model;

  constructor(
    models: Models,
    private readonly limits: Limits,
    private readonly write: (text: string, messageId: string) => void,
  ) {
    const model = models.find(models.configured ?? '');
    if (!model)
      throw new OfflineRefusal(
        'Name a model on this machine: set THROUGHLINE_MODEL=ollama/<id>, or compatible/<id> with THROUGHLINE_MODEL_URL.',
      );
    if (!isLoopback(model.baseUrl))
      throw new OfflineRefusal(
        `Local work never goes to another machine, and ${model.name} is at ${new URL(model.baseUrl).host}.`,
      );
    this.model = model;
  }

  step(
    run: LocalRun,
    tools: readonly LocalTool[],
    append: (event: TrailEvent) => Promise<LocalRun>,
    signal: AbortSignal,
  ): Promise<Step & { messageId: string }> {
    let current = run;
    const record = async (event: TrailEvent): Promise<void> => {
      current = await append(event);
    };
    const turn: Turn = {
      sessionId: run.id,
      runId: run.id,
      situation: { now: new Date().toISOString(), timeZone: ownTimeZone() ?? 'UTC', asleep: [] },
      tools: toolsUnder(run.delegation, tools),
      signal,
      transcript: () => Promise.resolve(transcriptOf(current)),
      draft: () => {
        const messageId = newMessageId();
        return {
          messageId,
          write: (text) => {
            this.write(text, messageId);
          },
        };
      },
      record,
      warn: ({ code: warning, text: content }) => {
        const messageId = newMessageId();
        const speaker = { runId: run.id, agent: run.delegation.agent.name, tainted: run.tainted };
        this.write(`${content}\n`, messageId);
        return record(assistantMessage(speaker, { messageId, content, warning }));
      },
      compact: (summary, keepsFrom) =>
        record({
          type: 'session.compacted',
          data: { runId: run.id, summary, trust: trustOfAgentIn(run), keepsFrom },
        }),
    };
    return modelStep({ model: this.model, limits: this.limits, turn }, run.delegation.agent);
  }
}

function transcriptOf({ events }: LocalRun): Transcript {
  const summary = events.findLast((event) => event.type === 'session.compacted')?.data;
  return { summary, events: events.slice(summary?.keepsFrom) };
}
