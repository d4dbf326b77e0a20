import {
  ExportFile,
  SEAL_STREAM,
  isStorable,
  publicKeyNameOf,
  verifyFile,
  type Report,
  type Stored,
} from '#libs/contracts/seals';
import { abandonRestoredRun, endingOf } from '#libs/engine';
import { BEGINNING, Folds, Snapshots, Streams, transfer, type EventStore } from '#libs/eventing';
import { sealKeyOf } from '#libs/features/audit';
import {
  assertFoundedWith,
  deployments,
  mintToken,
  newId,
  tokenMatches,
  type Deployment,
} from '#libs/identity';
import { addressOf, sessionEvents, sessions } from '#libs/sessions';
import { BadSetting, DEPLOYMENT_KEY_FILE, DeploymentKey, OWNER_TOKEN_FILE } from '#libs/settings';
import { PhaseBars } from '../progress';
import type { LocalContext } from './locally';
import { openAnyStorage, type Storage } from './storage';

export interface ImportReport extends Report {
  readonly exportedAt: string;
  readonly cancelledRuns: number;
}

class ExportSummary {
  deployment: Deployment | undefined;
  principalId: string | null = null;
  readonly activeRuns = new Set<string>();
  firstSealKey: unknown;
  unstorable: Stored | undefined;

  readonly note = (stored: Stored): void => {
    if (!isStorable(stored)) this.unstorable ??= stored;
    this.principalId ??= stored.principalId;
    this.deployment ??= deployments.events.read(stored)?.data;
    const event = sessionEvents.read(stored);
    if (event?.type === 'run.queued') this.activeRuns.add(event.data.runId);
    this.activeRuns.delete(endingOf(event)?.runId ?? '');
    if (stored.stream === SEAL_STREAM && stored.revision === 0)
      this.firstSealKey = (stored.data as { key?: unknown }).key;
  };
}

export async function importLog(
  context: LocalContext,
  path: string,
  { restore = false }: { readonly restore?: boolean },
): Promise<ImportReport> {
  const { settings, log, teardown, signal } = context;
  const bars = new PhaseBars();
  const progress = (phase: string, done: number, total?: number): void => {
    if (signal.aborted) throw new Error('Stopped. Run the same command again to resume.');
    if (done % 100 === 0 || done === total || phase === 'copying') bars.show(phase, done, total);
  };
  teardown.add(() => {
    bars.stop();
  });

  const file = await ExportFile.open(path);
  const summary = new ExportSummary();
  let checked = 0;
  const { report, lateStarts } = await verifyFile(file, {}, (event) => {
    summary.note(event);
    progress('checking', ++checked, file.header.events);
  });
  if (report.problemCount > 0)
    throw new Error(
      `Nothing was imported, since the file is not whole: ${report.problems[0] ?? ''}`,
    );
  if (summary.unstorable) {
    const { stream, revision } = summary.unstorable;
    throw new Error(
      `Nothing was imported, since ${stream}, revision ${revision}, has an envelope that Throughline did not write.`,
    );
  }
  if (restore) await assertRestorable(context, file, summary);

  const storage = await openAnyStorage(settings, log, teardown);
  const { store } = storage;
  if (!restore) await assertNoOtherToken(context, store);
  await reserveStore(store, restore);
  if (!restore) await lockForInspection(context, store, summary);
  await transfer({ pages: () => file.pages(), count: report.events, lateStarts }, store, progress);
  if (restore) await cancelRuns(context, storage, summary.activeRuns);
  await store.setPartial(false);
  return {
    ...report,
    exportedAt: file.header.exportedAt,
    cancelledRuns: restore ? summary.activeRuns.size : 0,
  };
}

/** The deployment key also makes the first sealing key, so a restore checks the file's origin. */
async function assertRestorable(
  { settings }: LocalContext,
  { header }: ExportFile,
  { deployment, firstSealKey }: ExportSummary,
): Promise<void> {
  if (header.selection || !deployment)
    throw new Error('Only an export of the whole log can be restored.');
  const secret = settings.secret ?? (await settings.dataFolder.read(DEPLOYMENT_KEY_FILE));
  if (!secret)
    throw new BadSetting(
      `A restore needs the deployment key, in THROUGHLINE_SECRET or ${settings.dataFolder.pathOf(DEPLOYMENT_KEY_FILE)}.`,
    );
  const key = new DeploymentKey(secret);
  assertFoundedWith(key, deployment);
  if (firstSealKey !== publicKeyNameOf(sealKeyOf(key, deployment.firstPrincipalId, 0)))
    throw new Error('The file was not sealed with this deployment key.');
}

/** The copy's token must not overwrite the token of a live deployment. */
async function assertNoOtherToken(
  { settings: { dataFolder } }: LocalContext,
  store: EventStore,
): Promise<void> {
  const [token, ours] = await Promise.all([dataFolder.read(OWNER_TOKEN_FILE), store.inspector()]);
  if (token && !(ours && tokenMatches(token, ours)))
    throw new BadSetting(
      `${dataFolder.path} holds another log's token. Import with a new THROUGHLINE_DATA_DIR.`,
    );
}

/** Takes an empty store, or one in which the same kind of import was interrupted. */
async function reserveStore(store: EventStore, restore: boolean): Promise<void> {
  const isEmpty = (await store.head()) === BEGINNING;
  const isForInspection = (await store.inspector()) !== undefined;
  if (
    isEmpty ? restore && isForInspection : !(await store.isPartial()) || restore === isForInspection
  )
    throw new BadSetting(
      'The store is in use already. Import with a new THROUGHLINE_DATA_DIR, and an empty database if you name one.',
    );
  await store.setPartial(true);
}

/** Runs before any event is copied, so that no server ever takes the copy for a live log. */
async function lockForInspection(
  { settings }: LocalContext,
  store: EventStore,
  { principalId }: ExportSummary,
): Promise<void> {
  const { token, tokenHash } = mintToken({
    kind: 'key',
    id: newId(),
    principalId: principalId ?? newId(),
  });
  await settings.dataFolder.remove(OWNER_TOKEN_FILE);
  await store.setInspector(tokenHash);
  await settings.dataFolder.write(OWNER_TOKEN_FILE, token);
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
    const author = { actor: { kind: 'recovery', id: 'restore' }, correlationId: runId };
    await streams.decide(sessions, addressOf('run', runId).sessionId, author, (session) =>
      session?.run ? abandonRestoredRun(session.run) : [],
    );
  }
}
