import { ExportFile, publicKeyNameOf, type Verification } from '#libs/contracts/seals';
import { abandonRestoredRun } from '#libs/engine';
import {
  BEGINNING,
  Folds,
  Snapshots,
  Streams,
  eventsOf,
  transfer,
  type CheckedLog,
  type EventStore,
} from '#libs/eventing';
import { sealKeyOf } from '#libs/features/audit';
import { decryptSettings, restoreSettings, type SavedSettings } from '#libs/features/backup';
import { addressOf, sessions } from '#libs/sessions';
import {
  BadSetting,
  DEPLOYMENT_KEY_FILE,
  DeploymentKey,
  Environment,
  type Settings,
} from '#libs/settings';
import { keyFileOf, readKeyFile, type KeyFileOption } from '../backup/key-file';
import { importArtifacts } from './artifact-import';
import { checkForImport, type ExportSummary } from './import-check';
import { ImportProgress } from './import-progress';
import { reserveForRestore } from './import-target';
import type { LocalContext } from './locally';
import { assertArtifactsWhole, type ImportOptions, type Imported } from './log-import';
import { openAnyStorage, type Storage } from './storage';

const ACTOR = { kind: 'recovery', id: 'restore' };

export type RestoreOptions = ImportOptions & KeyFileOption;

export interface Restored extends Imported {
  readonly cancelledRuns: number;
  /** Only a backup has settings. */
  readonly saved: SavedSettings | undefined;
  /** This script sets the variables that the server had. */
  readonly script: string | undefined;
}

interface FoundKey {
  readonly secret: string;
  /** This is the error if the log was founded with another key. */
  readonly mismatch: string;
}

/** Loads a backup or an export as a live log. No server opens the store before the last step. */
export async function restoreLog(
  context: LocalContext,
  path: string,
  options: RestoreOptions,
): Promise<Restored> {
  const { settings, log, teardown, signal } = context;
  const progress = new ImportProgress(signal);
  teardown.add(progress.stop);
  const file = await ExportFile.open(path);
  const found = await findKey(settings, keyFileOf(path, options));
  const key = new DeploymentKey(found.secret);
  const checked = await checkForImport(file, key, progress);
  const { report, artifacts, summary } = checked;
  assertRestorable(file, summary, key, found);
  assertArtifactsWhole(checked, options);
  const saved = settingsIn(file, key, options);

  const storage = await openAnyStorage(settings, log, teardown);
  const { store } = storage;
  await reserveForRestore(store);
  if (!settings.secret) await settings.dataFolder.write(DEPLOYMENT_KEY_FILE, found.secret);
  const source = withoutErased(file, checked, summary);
  const { beyond } = await transfer(source, store, progress.ofEvents);
  if (beyond) await assertOnlyRestoreWrote(store, source.count);
  await importArtifacts(context, file, artifacts, key, progress);
  await cancelRuns(context, storage, summary.activeRuns);
  const script = saved && (await restoreSettings(saved, new Environment()));
  await store.setPartial(false);
  const { exportedAt } = file.header;
  return { report, artifacts, exportedAt, cancelledRuns: summary.activeRuns.size, saved, script };
}

/** A key that the settings already have comes first, since the server will use that one. */
async function findKey({ secret, dataFolder }: Settings, keyFile: string): Promise<FoundKey> {
  const founded = 'The log was founded with another deployment key than';
  if (secret) return { secret, mismatch: `${founded} THROUGHLINE_SECRET.` };
  const [own, kept] = [await dataFolder.read(DEPLOYMENT_KEY_FILE), readKeyFile(keyFile)];
  const inUse = `${founded} the one in ${dataFolder.path}, which was left as it is. Restore with a new THROUGHLINE_DATA_DIR, or move that folder away.`;
  if (own && own !== kept?.trim()) return { secret: own, mismatch: inUse };
  if (kept) return { secret: kept, mismatch: `${founded} the one in ${keyFile}.` };
  throw new BadSetting(
    `A restore needs the deployment key, which is not in ${keyFile}. Name its file with --key-file, or set THROUGHLINE_SECRET.`,
  );
}

/** The deployment key also makes the first sealing key, so a restore checks the file's origin. */
function assertRestorable(
  { header }: ExportFile,
  { deployment, firstSealKey }: ExportSummary,
  key: DeploymentKey,
  { mismatch }: FoundKey,
): void {
  if (header.selection || !deployment)
    throw new Error('Only an export of the whole log can be restored.');
  if (deployment.keyFingerprint !== key.fingerprint) throw new BadSetting(mismatch);
  if (firstSealKey !== publicKeyNameOf(sealKeyOf(key, deployment.firstPrincipalId, 0)))
    throw new Error('The file was not sealed with this deployment key.');
}

function settingsIn(
  { header }: ExportFile,
  key: DeploymentKey,
  { skipDamaged }: RestoreOptions,
): SavedSettings | undefined {
  if (header.settings === undefined) return undefined;
  const saved = decryptSettings(header.settings, key);
  if (saved ?? skipDamaged) return saved;
  throw new Error(
    'Nothing was imported, since the settings in the file are damaged. --skip-damaged loads all the rest.',
  );
}

/** An export that met an erasure may hold both the content and the record that it is gone. */
function withoutErased(
  file: ExportFile,
  { report, lateStarts }: Verification,
  { erased }: ExportSummary,
): CheckedLog {
  return {
    count: report.events - erased.events,
    lateStarts: new Set([...lateStarts, ...erased.tombstoneHashes]),
    async *pages() {
      for await (const page of file.pages()) yield page.filter((it) => !erased.covers(it));
    },
  };
}

/** An interrupted restore goes beyond its file only by cancelling runs. Anything else is from a newer file. */
async function assertOnlyRestoreWrote(store: EventStore, events: number): Promise<void> {
  let count = 0;
  for await (const { actor } of eventsOf(store.readAll(BEGINNING)))
    if (++count > events && actor?.id !== ACTOR.id)
      throw new BadSetting(
        'The store holds an unfinished restore of a newer file. Finish that one, or use an empty store.',
      );
}

async function cancelRuns(
  { log, teardown }: LocalContext,
  { store, database }: Storage,
  runIds: Iterable<string>,
): Promise<void> {
  const snapshots = new Snapshots(database, log);
  teardown.add(() => snapshots.close());
  const streams = new Streams(store, new Folds(store, snapshots));
  for (const runId of runIds) {
    const author = { actor: ACTOR, correlationId: runId };
    await streams.decide(sessions, addressOf('run', runId).sessionId, author, (session) =>
      session?.run ? abandonRestoredRun(session.run) : [],
    );
  }
}
