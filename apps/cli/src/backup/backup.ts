import { stat } from 'node:fs/promises';
import path from 'node:path';
import type { Client } from '#libs/client';
import { envelopeIn, linesOf, type Stored } from '#libs/contracts/seals';
import { decryptSettings } from '#libs/features/backup';
import {
  BadSetting,
  DEPLOYMENT_KEY_FILE,
  DataFolder,
  DeploymentKey,
  Environment,
  readSecret,
} from '#libs/settings';
import { writeExport } from '../audit/export-writer';
import { describeArtifacts, describeIncomplete, summaryOf } from '../audit/reports';
import { lines, type Output } from '../output';
import { PROGRAM, counted, oneLine } from '../terminal';
import { keyFileOf, readKeyFile, writeKeyFile, type KeyFileOption } from './key-file';

const DEPLOYMENT_STREAM = 'deployment-main';

export async function backUp(
  client: Client,
  name: string,
  options: KeyFileOption,
): Promise<Output> {
  const keyFile = keyFileOf(name, options);
  if (path.resolve(keyFile) === path.resolve(name))
    throw new Error('--key-file must name another file than the backup.');
  const { items } = await client.request('get', '/v1/audit/streams/{stream}', {
    id: DEPLOYMENT_STREAM,
  });
  const [founding] = items;
  await assertNotOfAnotherDeployment(name, founding?.hash);
  const keptSecret = readKeyFile(keyFile);
  const secret = await secretOf(founding?.data, keptSecret);
  const key = new DeploymentKey(secret);
  if (keptSecret !== undefined && keptSecret !== secret)
    throw new Error(`${keyFile} exists, and is not this deployment's key. Choose another name.`);
  const { encrypted } = await client.request('get', '/v1/audit/settings');
  const settings = decryptSettings(encrypted, key);
  if (!settings) throw new Error('This server is an imported copy. Back up the original.');

  const written = await writeExport(client, name, {
    selection: null,
    withArtifacts: true,
    backup: {
      key,
      settings: encrypted,
      keepKey: async () => {
        if (keptSecret === undefined) await writeKeyFile(keyFile, secret);
      },
    },
  });
  const { file, report, artifacts } = written;
  const json = { file, keyFile, ...summaryOf(written), unsaved: settings.unsaved };
  if (json.problemCount > 0) return { json, text: describeIncomplete(name, written), exitCode: 1 };
  const text = lines(
    `Backed up ${counted(report.events, 'event')}, ${describeArtifacts(artifacts)} and the server's settings.`,
    'A restore needs both of these files, so keep them off this machine:',
    `  ${oneLine(file)}`,
    `  ${oneLine(keyFile)}  (the deployment key: whoever has it controls the server)`,
  );
  const warning = lines(
    settings.unsaved.length > 0 &&
      `Warning: the server also uses ${oneLine(settings.unsaved.join(', '))}, which the backup does not hold. Keep a copy yourself.`,
  );
  return { json, text, warning };
}

/** A backup is made only with the key that will restore it, so that none turns out useless later. */
async function secretOf(deployment: unknown, kept: string | undefined): Promise<string> {
  const { keyFingerprint } = (deployment ?? {}) as { keyFingerprint?: string };
  const environment = new Environment();
  const folder = DataFolder.of(environment);
  const secret = [readSecret(environment), await folder.read(DEPLOYMENT_KEY_FILE), kept].find(
    (it) => it && new DeploymentKey(it).fingerprint === keyFingerprint,
  );
  if (secret) return secret;
  throw new BadSetting(
    `A backup cannot be restored without this server's deployment key, which is not in ${folder.pathOf(DEPLOYMENT_KEY_FILE)}. Set THROUGHLINE_SECRET to it, or name its file with --key-file. "${PROGRAM} audit export --with-artifacts" needs no key.`,
  );
}

/** A server that has lost its data starts afresh, and its next nightly backup must not replace the last good one. */
async function assertNotOfAnotherDeployment(name: string, foundingHash?: string): Promise<void> {
  const first = await firstEventIn(name).catch(() => undefined);
  if (first?.stream === DEPLOYMENT_STREAM && first.hash !== foundingHash)
    throw new Error(
      `${name} is the backup of another deployment, so it was not replaced. Choose another name.`,
    );
}

async function firstEventIn(name: string): Promise<Stored | undefined> {
  if (!(await stat(name)).isFile()) return undefined;
  let lineCount = 0;
  for await (const { text } of linesOf(name)) if (++lineCount === 2) return envelopeIn(text);
  return undefined;
}
