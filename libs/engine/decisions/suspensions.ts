import type { SessionEvent, Suspension } from '#libs/contracts';
import type { Run } from '../runs/run';

/** Gives up the claim. A suspended run holds no worker until something resumes it. */
export function suspendRun(run: Run, suspension: Suspension): SessionEvent {
  return { type: 'run.suspended', data: { runId: run.id, ...suspension } };
}

export function resumeRun(run: Run, after: Suspension['kind']): SessionEvent[] {
  return run.suspension?.kind === after
    ? [{ type: 'run.resumed', data: { runId: run.id, after } }]
    : [];
}
