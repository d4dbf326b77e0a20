import { digestOf } from '#libs/json';
import type { Origin } from '#libs/protocol';
import type { Proposal, SessionEvent } from '../events';
import { idWithin } from '../ids';
import type { Run } from '../run';
import type { Session } from '../session';

/** What an agent says in one go. A step without proposals is its last. */
export interface Step {
  readonly text: string;
  readonly proposals: readonly Proposal[];
}

/** Stores a step whole, with ids minted here, before any of its calls can run. */
export function recordStep(
  session: Session,
  run: Run,
  { text, proposals, messageId }: Step & { readonly messageId: string },
): SessionEvent[] {
  const runId = run.id;
  const step = run.steps + 1;
  const origin: Origin = { kind: 'agent', id: session.agent.name };
  // An agent that has read untrusted content may repeat it.
  const trust = session.tainted ? 'EXTERNAL_UNTRUSTED' : 'INTERNAL_TOOL';
  const message: SessionEvent = {
    type: 'message.added',
    data: { runId, messageId, role: 'assistant', content: text, trust, origin },
  };
  if (proposals.length === 0)
    return [message, { type: 'run.completed', data: { runId, steps: step } }];

  const calls = proposals.map((proposal, index): SessionEvent => {
    const callId = idWithin(runId, 'call', run.calls.length + index + 1);
    const argumentsDigest = digestOf(proposal.arguments);
    return { type: 'tool.proposed', data: { runId, callId, step, ...proposal, argumentsDigest } };
  });
  return text === '' ? calls : [message, ...calls];
}
