import type { SessionEvent } from '#libs/contracts';

/**
 * Returns whom the event gives a hand in its run's later calls: whoever asked for the run or for one
 * above it, the schedule that fired it, and whoever answers or steers.
 */
export function requesterIdsIn({ type, data }: SessionEvent): string[] {
  switch (type) {
    case 'run.queued': {
      const ids = [data.submitter, ...(data.lineage?.requesters ?? [])].map(({ id }) => id);
      return [...new Set(ids.concat(data.scheduleId ?? []))];
    }
    case 'question.answered':
      return [data.by.id];
    case 'message.added':
      return data.runId !== null && data.steeredBy ? [data.steeredBy.id] : [];
    default:
      return [];
  }
}
