import type { Effort, SessionEvent } from '#libs/contracts';
import { callIdOf } from '../runs/ids';
import { effortLeft, type Run } from '../runs/run';
import type { SessionContext } from '../runs/session';
import { eventsOfStep } from '../transcript/transcript';
import { failRun } from './endings';

/** Stores a whole step in one append, before any of its calls can run. */
export function recordStep(
  { agent, tainted }: SessionContext,
  run: Run,
  step: Parameters<typeof eventsOfStep>[0],
  limits: Effort,
): SessionEvent[] {
  const left = effortLeft(run, limits).toolCalls;
  if (step.proposals.length > left) {
    const detail = `The agent proposed ${step.proposals.length} more tool calls, and the run's limit leaves ${left}.`;
    return failRun(run, { code: 'run.tool_call_limit', detail });
  }
  return eventsOfStep(step, {
    runId: run.id,
    agent: agent.name,
    tainted,
    parentRunId: run.lineage?.parentRunId,
    steps: run.steps,
    hasUnread: run.hasUnread,
    callId: (n, proposal) => callIdOf(run.id, run.calls.length + n, proposal),
  });
}
