import { clear, createStore, delMany, get, set } from 'idb-keyval';
import type { Schemas } from 'throughline/client';
import { randomKey } from '../../parts/actions';

type Attachment = Schemas['Attachment'];

const database = createStore('throughline.unsent', 'files');
/** A file for which the browser has no room can still be sent from here, until a reload. */
const inMemory = new Map<string, File>();
const ignore = (): void => undefined;

export function keepFile(file: File): Attachment {
  const id = randomKey();
  inMemory.set(id, file);
  set(id, file, database).catch(ignore);
  return { id, name: file.name, mediaType: file.type, bytes: file.size };
}

export async function readFile({ id }: Attachment): Promise<File> {
  const file = inMemory.get(id) ?? (await get<File>(id, database));
  if (!file) throw new Error('The browser no longer has it. Leave it out, and attach it again.');
  return file;
}

export function dropFiles(files: readonly Attachment[]): void {
  const ids = files.map(({ id }) => id);
  for (const id of ids) inMemory.delete(id);
  if (ids.length > 0) delMany(ids, database).catch(ignore);
}

export function dropAllFiles(): void {
  inMemory.clear();
  clear(database).catch(ignore);
}
