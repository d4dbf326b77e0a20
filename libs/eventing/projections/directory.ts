import type { Sql } from '../database/sql';
import { readCheckpoints, type Checkpoint } from './checkpoints';
import { tableNameOf } from './custom/custom-table';
import { hasCode, readFiles, readTables, type AnnouncedFile } from './custom/registry';
import { droppedAmong, droppedTableError } from './dropped-tables';
import type { ReadModel } from './read-model';
import { Table } from './table';

/** An entry is a built-in projection, a user's, or a file that did not load. */
export interface Entry {
  readonly name: string;
  /** Its table, its checkpoint and its rebuild have this name. */
  readonly key: string | undefined;
  readonly file: string | null;
  readonly columns: ReadModel['table']['columns'];
  readonly checkpoint: Checkpoint | undefined;
  /** The user sees the live table under this version. */
  readonly version: number;
  /** A rebuild makes this version. It is undefined if no running node has the code. */
  readonly buildsAs: number | undefined;
  readonly error: string | null;
}

/** Lists the projections of the whole deployment, also those whose files are on other nodes. */
export async function readEntries(sql: Sql, models: readonly ReadModel[]): Promise<Entry[]> {
  const tables = await readTables(sql);
  const files = await readFiles(sql);
  const checkpoints = await readCheckpoints(sql);
  const dropped = await droppedAmong(sql, [...checkpoints.keys()]);
  const errorOf = (key: string, name: string): string | null =>
    dropped.includes(key) ? droppedTableError(key, name) : (checkpoints.get(key)?.error ?? null);

  const builtIn = models.map(({ name, table: { columns }, version: buildsAs }): Entry => {
    const checkpoint = checkpoints.get(name);
    const version = checkpoint?.version ?? 0;
    const error = errorOf(name, name);
    return { name, key: name, file: null, columns, checkpoint, version, buildsAs, error };
  });

  const broken = new Set(files.filter(({ error }) => error !== null));
  const custom = tables.map((table): Entry => {
    const { file, version, generation, definition } = table;
    const key = tableNameOf(table.name);
    const name = models.some((it) => it.name === table.name) ? key : table.name;
    const { columns } = new Table(key, definition.types);
    const entry = { name, key, file, columns, checkpoint: checkpoints.get(key), version };
    if (hasCode(table, files)) return { ...entry, buildsAs: generation, error: errorOf(key, name) };
    const isOwn = (it: AnnouncedFile): boolean => it.name === table.name || it.file === file;
    const failure = [...broken].find(isOwn);
    if (failure) broken.delete(failure);
    const isAboutToChange = files.some((it) => it.name === table.name);
    const error = failure?.error ?? (isAboutToChange ? null : missingFileError(file));
    return { ...entry, buildsAs: undefined, error };
  });

  const tableless = { key: undefined, checkpoint: undefined, buildsAs: undefined, columns: [] };
  return [
    ...builtIn,
    ...custom,
    ...[...broken].map(({ file, error }) => ({
      ...tableless,
      name: file,
      file,
      version: 0,
      error,
    })),
  ];
}

function missingFileError(file: string): string {
  return (
    `No running node has loaded ${file}. Start one with THROUGHLINE_PROJECTIONS. ` +
    'If that folder no longer has the projection, its table is then dropped.'
  );
}
