import { digestOf } from '#libs/json';
import type { Origin, Trust } from '#libs/protocol';
import type { Effort, Proposal, SessionEvent } from '../events';
import { idWithin } from '../ids';
import { effortLeft, type Run } from '../run';
import type { Session } from '../session';
import { failRun } from './endings';

/** What an agent says in one go. A step without proposals is its last. */
export interface Step {
  readonly text: string;
  readonly proposals: readonly Proposal[];
}

/** An agent that has read untrusted content may repeat it. */
export function trustOfAgentIn({ tainted }: Session): Trust {
  return tainted ? 'EXTERNAL_UNTRUSTED' : 'INTERNAL_TOOL';
}

/** Stores a step whole, with ids minted here, before any of its calls can run. */
export function recordStep(
  session: Session,
  run: Run,
  {
    text,
    proposals,
    messageId,
    unwatched,
  }: Step & { readonly messageId: string; readonly unwatched?: boolean },
  limits: Effort,
): SessionEvent[] {
  const left = effortLeft(run, limits).toolCalls;
  if (proposals.length > left) {
    const detail = `The agent proposed ${proposals.length} more tool calls, and the run's limit leaves ${left}.`;
    return failRun(run, { code: 'run.tool_call_limit', detail });
  }
  const runId = run.id;
  const step = run.steps + 1;
  const origin: Origin = { kind: 'agent', id: session.agent.name };
  const trust = trustOfAgentIn(session);
  const message: SessionEvent = {
    type: 'message.added',
    data: { runId, messageId, role: 'assistant', content: text, trust, origin },
  };
  if (proposals.length === 0)
    return [
      message,
      { type: 'run.completed', data: { runId, steps: step, ...(unwatched && { unwatched }) } },
    ];

  const calls = proposals.map((proposal, index): SessionEvent => {
    const callId = idWithin(runId, 'call', run.calls.length + index + 1);
    const argumentsDigest = digestOf(proposal.arguments);
    return { type: 'tool.proposed', data: { runId, callId, step, ...proposal, argumentsDigest } };
  });
  return text === '' ? calls : [message, ...calls];
}
