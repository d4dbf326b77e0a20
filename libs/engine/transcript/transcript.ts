import type {
  CallResult,
  Failure,
  Message,
  Origin,
  Proposal,
  ProviderState,
  TranscriptEvent,
  Trust,
} from '#libs/contracts';
import { digestOf } from '#libs/platform/json';

/** A step is one reply of an agent. A step without proposals is the run's last, unless it is steered. */
export interface Step {
  readonly text: string;
  readonly proposals: readonly Proposal[];
  /** These answer calls that need no tool to run. Each has the index of its proposal. */
  readonly results?: readonly (CallResult | undefined)[];
  readonly providerState?: ProviderState;
  /** With a failure, the text is not a whole answer. The text is kept, and the run fails. */
  readonly failure?: Failure;
}

/** An agent that has read untrusted content may repeat it. */
export function trustOfAgentIn({ tainted }: { readonly tainted: boolean }): Trust {
  return tainted ? 'EXTERNAL_UNTRUSTED' : 'INTERNAL_TOOL';
}

export interface Speaker {
  readonly runId: string;
  readonly agent: string;
  readonly tainted: boolean;
}

interface StepTaker extends Speaker {
  readonly parentRunId?: string;
  readonly steps: number;
  readonly hasUnread?: boolean;
  /** Returns the id of the step's nth call, counting from 1. */
  readonly callId: (n: number, proposal: Proposal) => string;
}

export function assistantMessage(
  speaker: Speaker,
  message: Pick<Message, 'messageId' | 'content' | 'warning' | 'stopped'>,
): TranscriptEvent {
  const origin: Origin = { kind: 'agent', id: speaker.agent };
  const trust = trustOfAgentIn(speaker);
  const data = { runId: speaker.runId, role: 'assistant' as const, ...message, trust, origin };
  return { type: 'message.added', data };
}

export function eventsOfStep(
  taken: Step & { readonly messageId: string; readonly unwatched?: boolean },
  speaker: StepTaker,
): TranscriptEvent[] {
  const { text, proposals, results = [], providerState, failure, messageId, unwatched } = taken;
  const { runId, parentRunId } = speaker;
  const step = speaker.steps + 1;
  const message = assistantMessage(speaker, { messageId, content: text });
  if (failure) {
    const data = { runId, ...failure, ...(parentRunId && { parentRunId }) };
    return [message, { type: 'run.failed', data }];
  }

  const state: TranscriptEvent[] = providerState
    ? [{ type: 'run.reasoned', data: { runId, ...providerState } }]
    : [];
  if (proposals.length === 0) {
    if (speaker.hasUnread) return text === '' ? [] : [message, ...state];
    const data = { runId, steps: step, ...(unwatched && { unwatched }) };
    return [message, ...state, { type: 'run.completed', data }];
  }

  const calls: TranscriptEvent[] = [];
  const settled: TranscriptEvent[] = [];
  for (const [index, proposal] of proposals.entries()) {
    const callId = speaker.callId(index + 1, proposal);
    const argumentsDigest = digestOf(proposal.arguments);
    calls.push({
      type: 'tool.proposed',
      data: { runId, callId, step, ...proposal, argumentsDigest },
    });
    const result = results[index];
    if (result) settled.push({ type: 'tool.settled', data: { runId, callId, ...result } });
  }
  return [...(text === '' ? [] : [message]), ...calls, ...state, ...settled];
}

export function tooManySteps(used: number): Failure {
  const detail = `The run has used its ${used} steps without finishing.`;
  return { code: 'run.step_limit', detail };
}
