import {
  MAX_PROBLEMS,
  type ArtifactFindings,
  type Report,
  type Selection,
  type Verification,
} from '#libs/contracts/seals';
import { sizeOf } from '#libs/contracts/vocabulary';
import { lines } from '../output';
import { PROGRAM, counted, oneLine } from '../terminal';

type Findings = Omit<Verification, 'lateStarts'>;

interface Summary extends Report {
  /** This is null for an export without artifacts. */
  readonly artifacts: { readonly count: number; readonly bytes: number } | null;
}

/** Joins what is known of the log and of the artifacts, as `--json` prints it. */
export function summaryOf({ report, artifacts }: Findings): Summary {
  const { areIncluded, sound, problems } = artifacts;
  return {
    ...report,
    problems: [...report.problems, ...problems].slice(0, MAX_PROBLEMS),
    problemCount: report.problemCount + problems.length,
    artifacts: areIncluded ? { count: sound.length, bytes: bytesOf(artifacts) } : null,
  };
}

export function describeProblems(report: Pick<Report, 'problems' | 'problemCount'>): string {
  const more = report.problemCount - report.problems.length;
  return lines(...report.problems.map(oneLine), more > 0 && `… and ${more} more.`);
}

export function describeContents(
  { report, artifacts }: Findings,
  selection: Selection | null,
): string {
  const { events, streams, seals, lastSealAt, unsealed, erased } = report;
  const chosen = selection && [
    ...selection.streams,
    ...selection.principals.map((id) => `the streams of the principal ${id}`),
  ];
  return lines(
    `${counted(events, 'event')} in ${counted(streams, 'stream')}, with ${counted(seals, 'seal')}${lastSealAt ? `, the last made at ${oneLine(lastSealAt)}` : ''}.`,
    `Events after the last seal: ${unsealed}.${unsealed > 0 ? ` Nothing vouches for them or their times. They are in ${oneLine(report.unsealedStreams.join(', '))}.` : ''}`,
    erased > 0 && `Streams erased behind a sealed tombstone: ${erased}.`,
    describeBytes(artifacts),
    chosen && `This is only a part of the log: ${oneLine(chosen.join(', '))}.`,
  );
}

export function describeArtifacts(artifacts: ArtifactFindings): string {
  const { length } = artifacts.sound;
  return counted(length, 'artifact') + (length > 0 ? ` (${sizeOf(bytesOf(artifacts))})` : '');
}

export function describeIncomplete(name: string, written: Findings & { file: string }): string {
  return lines(
    `${oneLine(name)} was not written, since the server's own data is damaged:`,
    describeProblems(summaryOf(written)),
    `All that could be read is in ${oneLine(written.file)}.`,
    written.report.problemCount === 0 &&
      `"${PROGRAM} restore --skip-damaged" takes that file. For a complete one, put each artifact back from an earlier backup, or delete it.`,
  );
}

function describeBytes(artifacts: ArtifactFindings): string {
  const { areIncluded, sound } = artifacts;
  if (!areIncluded)
    return lines(
      sound.length > 0 && `It lists ${describeArtifacts(artifacts)}, without the bytes.`,
    );
  const encrypted = sound.filter(({ isEncrypted }) => isEncrypted).length;
  return lines(
    `It holds ${describeArtifacts(artifacts)}, checked against the log.`,
    encrypted > 0 &&
      `Artifacts that hold a credential: ${encrypted}. They are encrypted with the deployment key, so only their length was checked.`,
  );
}

function bytesOf({ sound }: ArtifactFindings): number {
  return sound.reduce((sum, { bytes }) => sum + bytes, 0);
}
