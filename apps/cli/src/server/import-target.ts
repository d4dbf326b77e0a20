// An import takes only an empty store, or one in which the same kind of import was interrupted.
import { BEGINNING, type EventStore } from '#libs/eventing';
import { mintToken, newId, tokenMatches } from '#libs/identity';
import { BadSetting, OWNER_TOKEN_FILE, type DataFolder } from '#libs/settings';

const IN_USE =
  'The store is in use already, and was left as it is. Use a new THROUGHLINE_DATA_DIR, and an empty database if you name one.';

export function reserveForRestore(store: EventStore): Promise<void> {
  return reserve(store, true);
}

/** Runs before any event is copied, so that no server ever takes the copy for a live log. */
export async function reserveForInspection(
  store: EventStore,
  dataFolder: DataFolder,
  principalId: string | null,
): Promise<void> {
  const [present, ours] = await Promise.all([dataFolder.read(OWNER_TOKEN_FILE), store.inspector()]);
  // The copy's token must not overwrite the token of a live deployment.
  if (present && !(ours && tokenMatches(present, ours)))
    throw new BadSetting(
      `${dataFolder.path} holds another log's token. Import with a new THROUGHLINE_DATA_DIR.`,
    );
  await reserve(store, false);
  const { token, tokenHash } = mintToken({
    kind: 'key',
    id: newId(),
    principalId: principalId ?? newId(),
  });
  await dataFolder.remove(OWNER_TOKEN_FILE);
  await store.setInspector(tokenHash);
  await dataFolder.write(OWNER_TOKEN_FILE, token);
}

async function reserve(store: EventStore, restore: boolean): Promise<void> {
  const isEmpty = (await store.head()) === BEGINNING;
  const isForInspection = (await store.inspector()) !== undefined;
  if (
    isEmpty ? restore && isForInspection : !(await store.isPartial()) || restore === isForInspection
  )
    throw new BadSetting(IN_USE);
  await store.setPartial(true);
}
