import type { Report, Selection } from '#libs/contracts/seals';
import { lines } from '../output';
import { oneLine } from '../terminal';

export function describeProblems(report: Pick<Report, 'problems' | 'problemCount'>): string {
  const more = report.problemCount - report.problems.length;
  return lines(...report.problems.map(oneLine), more > 0 && `… and ${more} more.`);
}

export function describeContents(report: Report, selection: Selection | null): string {
  const { events, streams, seals, lastSealAt, unsealed, erased } = report;
  const chosen = selection && [
    ...selection.streams,
    ...selection.principals.map((id) => `the streams of the principal ${id}`),
  ];
  return lines(
    `${events} events in ${streams} streams, with ${seals} seal${seals === 1 ? '' : 's'}${lastSealAt ? `, the last made at ${oneLine(lastSealAt)}` : ''}.`,
    `${unsealed} events are newer than the last seal${unsealed > 0 ? `, or claim to be. Nothing vouches for them. They are in ${oneLine(report.unsealedStreams.join(', '))}` : ''}.`,
    erased > 0 && `${erased} streams have been erased, each behind a sealed tombstone.`,
    chosen && `This is only a part of the log: ${oneLine(chosen.join(', '))}.`,
  );
}
