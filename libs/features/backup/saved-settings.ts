import { statSync } from 'node:fs';
import path from 'node:path';
import { parseDocument } from 'yaml';
import { z } from 'zod';
import { view } from '#libs/contracts';
import {
  DataFolder,
  VARIABLES,
  readText,
  type DeploymentKey,
  type Environment,
} from '#libs/settings';
import { replaceFileReferences, variablesNamedIn } from './config-references';

const PURPOSE = 'saved settings';

/** Each of these variables names a file, which a restore writes under this name. */
export const FILE_VARIABLES = {
  THROUGHLINE_CONFIG: 'config.yaml',
  THROUGHLINE_TLS_CERT: 'tls-cert.pem',
  THROUGHLINE_TLS_KEY: 'tls-key.pem',
};

const PATH_VARIABLES = [
  ...Object.keys(FILE_VARIABLES),
  'THROUGHLINE_PROJECTIONS',
  'THROUGHLINE_DATA_DIR',
];

/** A server reads none of these, or they mean nothing on another machine. */
const UNSAVED_VARIABLES = ['THROUGHLINE_URL', 'THROUGHLINE_TOKEN', 'THROUGHLINE_DATA_DIR'];

/**
 * Only these files of the data folder are saved. A device's journal and offline trail are not: an
 * old copy would claim that later calls never ran, whereas a device without one knows of its loss.
 */
const TOKEN_FILE = /^(owner|mail-[\w-]+|devices\/\w+)\.token$/;

const texts = z.record(z.string(), z.string());
const savedSettings = z.object({
  variables: z.record(z.string().regex(/^\w+$/), z.string()),
  /** These are files of the data folder, by their names in it. */
  tokens: z.record(z.string().regex(TOKEN_FILE), z.string()),
  /** Each is listed under the variable that names it. */
  files: texts,
  /** Each is listed under its path as the configuration file writes it. */
  referencedFiles: texts,
  /** The server needs these paths too, but they could not be saved. */
  unsaved: z.array(z.string()),
});

/** This is all that a server needs beside its log, its artifacts and its deployment key. */
export type SavedSettings = z.infer<typeof savedSettings>;

export const EncryptedSettings = view('EncryptedSettings', {
  encrypted: z.string().describe('Only `throughline restore` opens this, with the deployment key.'),
});

/** The server collects its own settings, since a backup's shell or cron job seldom has the same. */
export async function encryptedSettingsOf(
  environment: Environment,
  key: DeploymentKey,
): Promise<z.infer<typeof EncryptedSettings>> {
  const files = filesOf(environment);
  const saved: SavedSettings = {
    ...files,
    variables: variablesOf(environment, files.files.THROUGHLINE_CONFIG),
    tokens: await tokensIn(DataFolder.of(environment)),
  };
  return { encrypted: key.encrypt(PURPOSE, JSON.stringify(saved)) };
}

/** Returns undefined if the text is damaged, or was encrypted with another key. */
export function decryptSettings(encrypted: string, key: DeploymentKey): SavedSettings | undefined {
  try {
    return savedSettings.parse(JSON.parse(key.decrypt(PURPOSE, encrypted)));
  } catch {
    return undefined;
  }
}

/** Makes the paths absolute, since a restored server may start in any folder. */
export function portableVariablesOf({ variables }: Environment): Partial<Record<string, string>> {
  return Object.fromEntries(
    Object.entries(variables).map(([name, value]) => [
      name,
      value && PATH_VARIABLES.includes(name) ? path.resolve(value) : value,
    ]),
  );
}

function variablesOf(environment: Environment, config = ''): SavedSettings['variables'] {
  const names = new Set([...Object.keys(VARIABLES), ...variablesNamedIn(config)]);
  return Object.fromEntries(
    Object.entries(portableVariablesOf(environment)).flatMap(([name, value]) =>
      value && names.has(name) && !UNSAVED_VARIABLES.includes(name) ? [[name, value]] : [],
    ),
  );
}

function filesOf({ variables }: Environment): Omit<SavedSettings, 'variables' | 'tokens'> {
  const files: SavedSettings['files'] = {};
  const referencedFiles: SavedSettings['files'] = {};
  // The projections are the user's own code, with dependencies of its own.
  const { THROUGHLINE_PROJECTIONS: projections, THROUGHLINE_CONFIG: configFile = '' } = variables;
  const unsaved = projections ? [path.resolve(projections)] : [];
  const save = (into: SavedSettings['files'], name: string, file: string): void => {
    const text = textIn(file);
    if (text === undefined) unsaved.push(file);
    else into[name] = text;
  };

  for (const name of Object.keys(FILE_VARIABLES))
    if (variables[name]) save(files, name, path.resolve(variables[name]));
  replaceFileReferences(parseDocument(files.THROUGHLINE_CONFIG ?? ''), ({ written, resolve }) => {
    save(referencedFiles, written, resolve(path.dirname(configFile)));
    return written;
  });
  return { files, referencedFiles, unsaved };
}

/** Reading a pipe again would block the server. */
function textIn(file: string): string | undefined {
  try {
    return statSync(file).isFile() ? readText(file, file) : undefined;
  } catch {
    return undefined;
  }
}

async function tokensIn(folder: DataFolder): Promise<SavedSettings['tokens']> {
  const ofDevices = (await folder.list('devices')).map((name) => `devices/${name}`);
  const tokens: SavedSettings['tokens'] = {};
  for (const name of [...(await folder.list()), ...ofDevices]) {
    const token = TOKEN_FILE.test(name) && (await folder.read(name));
    if (token) tokens[name] = token;
  }
  return tokens;
}
