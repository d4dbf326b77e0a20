import type { Report, Selection } from '#libs/contracts/seals';
import { lines } from '../output';
import { counted, oneLine } from '../terminal';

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
    `${counted(events, 'event')} in ${counted(streams, 'stream')}, with ${counted(seals, 'seal')}${lastSealAt ? `, the last made at ${oneLine(lastSealAt)}` : ''}.`,
    `Events after the last seal: ${unsealed}.${unsealed > 0 ? ` Nothing vouches for them or their times. They are in ${oneLine(report.unsealedStreams.join(', '))}.` : ''}`,
    erased > 0 && `Streams erased behind a sealed tombstone: ${erased}.`,
    chosen && `This is only a part of the log: ${oneLine(chosen.join(', '))}.`,
  );
}
