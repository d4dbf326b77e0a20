import path from 'node:path';
import { parseDocument, stringify } from 'yaml';
import { safeFileName } from '#libs/contracts/vocabulary';
import { BadSetting, DataFolder, readText, type Environment } from '#libs/settings';
import { replaceFileReferences } from './config-references';
import { FILE_VARIABLES, portableVariablesOf, type SavedSettings } from './saved-settings';

const FOLDER = 'restored';
const SCRIPT = `${FOLDER}/settings.sh`;
const MERGED_CONFIG = `${FOLDER}/config.merged.yaml`;

/** These say where the data is. That is now wherever the restore has put it, and no longer the old place. */
const LOCATIONS = [
  'THROUGHLINE_DATA_DIR',
  'DATABASE_URL',
  'EVENTSTORE_URL',
  'THROUGHLINE_STREAM_PREFIX',
  'THROUGHLINE_CONFIG',
];

/**
 * Writes a backup's settings into the data folder, and nowhere else. It returns the path of a
 * script that sets the variables, unless the server needs none that this environment lacks.
 */
export async function restoreSettings(
  saved: SavedSettings,
  environment: Environment,
): Promise<string | undefined> {
  const folder = DataFolder.of(environment);
  for (const [name, token] of Object.entries(saved.tokens))
    if ((await folder.read(name)) !== token) await folder.replace(name, token);

  const copies: Record<string, string> = {};
  for (const [variable, name] of Object.entries(FILE_VARIABLES)) {
    const text = saved.files[variable];
    if (text === undefined) continue;
    const isConfig = variable === 'THROUGHLINE_CONFIG';
    await folder.write(`${FOLDER}/${name}`, isConfig ? await moved(text, saved, folder) : text);
    copies[variable] = folder.pathOf(`${FOLDER}/${name}`);
  }

  const now = portableVariablesOf(environment);
  if (now.THROUGHLINE_CONFIG && copies.THROUGHLINE_CONFIG)
    now.THROUGHLINE_CONFIG = await completed(
      now.THROUGHLINE_CONFIG,
      copies.THROUGHLINE_CONFIG,
      folder,
    );
  if (Object.entries(saved.variables).every(([name, value]) => now[name] === value))
    return undefined;
  const names = [...new Set([...LOCATIONS, ...Object.keys(saved.variables)])];
  const lines = names.flatMap((name) => {
    const before = saved.variables[name];
    const kept = LOCATIONS.includes(name) ? undefined : before;
    const value = [now[name], copies[name], kept].find(Boolean);
    return [
      ...(before && before !== value ? [`# ${name} was ${JSON.stringify(before)}`] : []),
      ...(value ? [`export ${name}=${shellWord(value)}`] : []),
    ];
  });
  await folder.write(SCRIPT, `${lines.join('\n')}\n`);
  return folder.pathOf(SCRIPT);
}

/** A server that started without its restored settings would run without its policy, unnoticed. */
export async function assertRestoredSettingsAreSet(environment: Environment): Promise<void> {
  const folder = DataFolder.of(environment);
  const script = (await folder.read(SCRIPT)) ?? '';
  // A quoted value may span lines, so each is matched whole.
  const unset = Array.from(script.matchAll(/^export (\w+)=(?:\\'|'[^']*'|[^\n'])*/gm))
    .map(([, name = '']) => name)
    // The restore has put the deployment key into the data folder, and start-up checks it anyway.
    .filter((name) => name !== 'THROUGHLINE_SECRET' && !environment.variables[name]);
  if (unset.length === 0) return;
  throw new BadSetting(
    `This server was restored with settings that are not set: ${unset.join(', ')}. ` +
      `Run ". ${shellWord(folder.pathOf(SCRIPT))}" first. To do without one, remove its line from that file.`,
  );
}

export function shellWord(text: string): string {
  return /^[\w/.:@-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/**
 * Points the configuration at copies of the files that it names. It also drops the old bucket,
 * which the restore has not filled, and which another server may still be using.
 */
async function moved(
  text: string,
  { referencedFiles }: SavedSettings,
  folder: DataFolder,
): Promise<string> {
  const copies = new Map<string, string>();
  for (const [written, content] of Object.entries(referencedFiles)) {
    const name = `${FOLDER}/${copies.size + 1}-${safeFileName(path.basename(written))}`;
    await folder.write(name, content);
    copies.set(written, folder.pathOf(name));
  }
  const config = parseDocument(text);
  const hasBucket = config.has('artifacts');
  if (config.errors.length > 0 || (copies.size === 0 && !hasBucket)) return text;
  await folder.write(`${FOLDER}/config.original.yaml`, text);
  if (hasBucket) config.delete('artifacts');
  replaceFileReferences(config, ({ written }) => copies.get(written) ?? written);
  return config.toString({ lineWidth: 0, verifyAliasOrder: false });
}

/**
 * A restore may be given a configuration that names only a new bucket, and the old policy must not
 * be lost to it. Returns the path of a file with its sections, and with the saved ones that it lacks.
 */
async function completed(given: string, saved: string, folder: DataFolder): Promise<string> {
  const sections = sectionsIn(given);
  const lacking = Object.entries(sectionsIn(saved)).filter(([name]) => !(name in sections));
  if (lacking.length === 0) return given;
  await folder.write(MERGED_CONFIG, stringify({ ...Object.fromEntries(lacking), ...sections }));
  return folder.pathOf(MERGED_CONFIG);
}

/** Makes the paths in the sections absolute, so that they hold in another folder's file too. */
function sectionsIn(file: string): object {
  const config = parseDocument(readText(file, 'THROUGHLINE_CONFIG'));
  replaceFileReferences(config, ({ resolve }) => resolve(path.dirname(file)));
  return (config.toJS() ?? {}) as object;
}
