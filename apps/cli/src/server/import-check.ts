import {
  ErasedStarts,
  SEAL_STREAM,
  isStorable,
  verifyFile,
  type ExportFile,
  type KeyedHasher,
  type Stored,
  type Verification,
} from '#libs/contracts/seals';
import { endingOf } from '#libs/engine';
import { deployments, type Deployment } from '#libs/identity';
import { sessionEvents } from '#libs/sessions';
import type { ImportProgress } from './import-progress';

/** This is what an import must know of a log before it loads any of it. */
export class ExportSummary {
  deployment: Deployment | undefined;
  principalId: string | null = null;
  readonly activeRuns = new Set<string>();
  readonly erased = new ErasedStarts();
  firstSealKey: unknown;
  unstorable: Stored | undefined;

  note(stored: Stored): void {
    const { stream, revision } = stored;
    if (!isStorable(stored)) this.unstorable ??= stored;
    this.erased.note(stored);
    this.principalId ??= stored.principalId;
    this.deployment ??= deployments.events.read(stored)?.data;
    const event = sessionEvents.read(stored);
    if (event?.type === 'run.queued') this.activeRuns.add(event.data.runId);
    this.activeRuns.delete(endingOf(event)?.runId ?? '');
    if (stream === SEAL_STREAM && revision === 0)
      this.firstSealKey = (stored.data as { key?: unknown }).key;
  }
}

/** Refuses a file whose log is not whole. What is wrong with its artifacts is left to the caller. */
export async function checkForImport(
  file: ExportFile,
  deploymentKey: KeyedHasher | undefined,
  progress: ImportProgress,
): Promise<Verification & { summary: ExportSummary }> {
  const summary = new ExportSummary();
  const artifactIds = new Set<string>();
  let events = 0;
  const verification = await verifyFile(
    file,
    { deploymentKey },
    (event) => {
      summary.note(event);
      progress.ofEvents('checking', ++events, file.header.events);
    },
    (id) => {
      progress.ofArtifacts('checking', artifactIds.add(id).size);
    },
  );
  const [problem] = verification.report.problems;
  if (problem) throw new Error(`Nothing was imported, since the file is not whole: ${problem}`);
  if (summary.unstorable) {
    const { stream, revision } = summary.unstorable;
    throw new Error(
      `Nothing was imported, since ${stream}, revision ${revision}, has an envelope that Throughline did not write.`,
    );
  }
  return { ...verification, summary };
}
