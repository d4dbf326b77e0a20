import { randomInt } from 'node:crypto';
import type { ToolView, TranscriptEvent } from '#libs/contracts';
import { eventsOfStep, success } from '#libs/engine';
import type { Limits, Model } from '#libs/settings';
import { modelStep } from './model-step';
import { capabilitiesOf } from './providers/capabilities';
import { AgentFailure, type StepContext, type Turn } from './turn';

const runId = 'trial';
const TOO_SMALL = 'The context is too small. Give the model a larger one.';
const MAX_STEPS = 4;

const TOOL: ToolView = {
  name: 'lock.read_code',
  description: 'Read the code of a lock.',
  inputSchema: { type: 'object', properties: { lock: { type: 'string' } }, required: ['lock'] },
  effect: 'read',
  deviceId: null,
};

const TASK: TranscriptEvent = {
  type: 'message.added',
  data: {
    runId,
    messageId: 'task',
    role: 'user',
    content: 'Use your tool to read the code of the lock "shed", and tell me its digits.',
    trust: 'USER',
    origin: { kind: 'key', id: runId },
  },
};

export interface ModelCheck {
  readonly contextTokens: number;
  readonly tools: boolean;
  readonly images: boolean;
  /** Whether the model called its tool, and then answered with what the tool had returned. */
  readonly usedTool: boolean;
}

/** Runs a small tool loop through the same code as a real run, and stores nothing. */
export async function checkModel(
  model: Model,
  limits: Limits,
  signal: AbortSignal,
): Promise<ModelCheck> {
  const events = [TASK];
  const context = { model, limits, turn: turnOn(events, signal) };
  const usedTool = await usesTool(context, events);
  const { contextTokens, tools, maxImages } = await capabilitiesOf(context);
  return { contextTokens, tools, images: maxImages > 0, usedTool };
}

async function usesTool(context: StepContext, events: TranscriptEvent[]): Promise<boolean> {
  const code = String(randomInt(100_000, 1_000_000));
  for (let steps = 0; steps < MAX_STEPS; steps += 1) {
    const step = await modelStep(context, {});
    if (step.failure) throw new AgentFailure(step.failure.code, step.failure.detail);
    if (step.proposals.length === 0) return step.text.replace(/\D/g, '').includes(code);
    const results = step.proposals.map(() => success({ code }));
    const callId = (n: number): string => `${steps}-${n}`;
    const speaker = { runId, agent: runId, tainted: false, steps, callId };
    events.push(...eventsOfStep({ ...step, results }, speaker));
  }
  return false;
}

function turnOn(events: TranscriptEvent[], signal: AbortSignal): Turn {
  return {
    sessionId: runId,
    runId,
    tools: [TOOL],
    situation: { now: new Date().toISOString(), timeZone: 'UTC', asleep: [] },
    signal,
    transcript() {
      const numbered = events.map((event, revision) => ({ ...event, revision }));
      return Promise.resolve({ summary: undefined, events: numbered });
    },
    draft: () => ({ messageId: `reply-${events.length}`, write: () => undefined }),
    record: (event) => Promise.resolve(void events.push(event)),
    warn: () => Promise.resolve(),
    compact: () => Promise.reject(new AgentFailure('model.context_exceeded', TOO_SMALL)),
  };
}
