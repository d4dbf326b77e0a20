import type { Occurrence } from '../views/schedules';

export function describeOccurrence({ outcome, count, reason, runStatus }: Occurrence): string {
  if (outcome === 'missed') return count > 1 ? `missed, with the ${count - 1} after it` : 'missed';
  if (outcome === 'fired')
    return runStatus ? `fired, ${runStatus.toLowerCase().replaceAll('_', ' ')}` : 'fired';
  return reason === 'overlap'
    ? 'skipped: the run before had not ended'
    : 'skipped: a scope, the mode or the agent is no longer allowed';
}
