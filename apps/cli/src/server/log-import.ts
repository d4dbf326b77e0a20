import { ExportFile, type Verification } from '#libs/contracts/seals';
import { transfer } from '#libs/eventing';
import { importArtifacts } from './artifact-import';
import { checkForImport } from './import-check';
import { ImportProgress } from './import-progress';
import { reserveForInspection } from './import-target';
import type { LocalContext } from './locally';
import { openAnyStorage } from './storage';

export interface ImportOptions {
  readonly skipDamaged?: boolean;
}

export interface Imported extends Omit<Verification, 'lateStarts'> {
  readonly exportedAt: string;
}

/** Loads an export as a read-only copy for inspection. */
export async function importLog(
  context: LocalContext,
  path: string,
  options: ImportOptions,
): Promise<Imported> {
  const { settings, log, teardown, signal } = context;
  const progress = new ImportProgress(signal);
  teardown.add(progress.stop);
  const file = await ExportFile.open(path);
  const checked = await checkForImport(file, undefined, progress);
  const { report, lateStarts, summary } = checked;
  assertArtifactsWhole(checked, options);
  // A copy has no deployment key, and so no use for what is encrypted with it.
  const sound = checked.artifacts.sound.filter(({ isEncrypted }) => !isEncrypted);
  const artifacts = { ...checked.artifacts, sound };

  const { store } = await openAnyStorage(settings, log, teardown);
  await reserveForInspection(store, settings.dataFolder, summary.principalId);
  const source = { pages: () => file.pages(), count: report.events, lateStarts };
  await transfer(source, store, progress.ofEvents);
  await importArtifacts(context, file, artifacts, undefined, progress);
  await store.setPartial(false);
  return { report, artifacts, exportedAt: file.header.exportedAt };
}

export function assertArtifactsWhole({ artifacts }: Verification, options: ImportOptions): void {
  const [problem, ...more] = artifacts.problems;
  if (problem === undefined || options.skipDamaged) return;
  const others = more.length > 0 ? ` "audit verify" lists ${more.length} more.` : '';
  throw new Error(
    `Nothing was imported, since the file is not whole: ${problem}${others} Its log is whole, so --skip-damaged loads all the rest.`,
  );
}
