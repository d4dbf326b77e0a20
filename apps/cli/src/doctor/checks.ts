import { existsSync } from 'node:fs';
import { artifactsCheck } from './artifacts';
import { ok, warning, type Check } from './check';
import { checkDatabase } from './database';
import { assertWritable } from './folders';
import { checkLog } from './log';
import { mcpCheck } from './mcp';
import { modelCheck } from './model';
import { checkProjectionFiles } from './projections';
import { publicAddressCheck } from './public-address';

/** Every check is given the settings, so by now they have been read without an error. */
export const settingsCheck: Check = {
  name: 'settings',
  cure: 'Correct that setting. docs/reference/settings.md describes each of them.',
  async *run({ settings }) {
    yield ok('The variables and the configuration file are valid.');
    const cure = 'Correct its name, or unset it.';
    for (const name of settings.ignoredVariables)
      yield warning(`${name} is not a known setting, and is ignored.`, cure);
    yield* checkProjectionFiles(settings);
  },
};

const dataFolderCheck: Check = {
  name: 'data folder',
  cure: 'Let this user write there, or name another folder in THROUGHLINE_DATA_DIR.',
  async *run({ settings }) {
    const { path } = settings.dataFolder;
    await assertWritable(path);
    const state = existsSync(path) ? 'can be written to' : 'will be made at the first start';
    yield ok(`${path} ${state}.`);
  },
};

/** The database and the log are one check, since the log needs the database to be open. */
const storesCheck: Check = {
  name: 'stores',
  cure: 'Check that the stores are running, and DATABASE_URL and EVENTSTORE_URL.',
  async *run(context) {
    const { database, finding } = await checkDatabase(context);
    yield { subject: 'database', ...finding };
    for await (const ofLog of checkLog(context, database)) yield { subject: 'log', ...ofLog };
  },
};

export const CHECKS: readonly Check[] = [
  settingsCheck,
  dataFolderCheck,
  storesCheck,
  artifactsCheck,
  publicAddressCheck,
  mcpCheck,
  modelCheck,
];
