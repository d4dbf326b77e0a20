import { hostname } from 'node:os';
import type { Command } from 'commander';
import { Client, isTransient } from '#libs/client';
import { pause } from '#libs/concurrency';
import { Daemon, Journal, Rejected, SharedFolder, fileTools } from '#libs/edge';
import { digestOf } from '#libs/json';
import { messageOf } from '#libs/logging';
import { commonScopes, type Me } from '#libs/protocol';
import { DataFolder } from '#libs/settings';
import { Connection } from '../connection';
import { interruption } from '../signals';
import { oneLine, remark, say } from '../terminal';

interface DeviceOptions {
  readonly share?: string;
  readonly name: string;
  readonly enrollAgain?: boolean;
}

export function addDevice(program: Command): void {
  program
    .command('device')
    .description('attach this machine, and lend its tools to your sessions')
    .option('--share <folder>', 'offer list_dir, read_file and write_file within this folder')
    .option(
      '--name <name>',
      'the name to enrol under, when run with a key',
      hostname().split('.')[0],
    )
    .option('--enroll-again', 'enrol as a new device, after the old one was revoked')
    .action(attach);
}

async function attach(options: DeviceOptions): Promise<void> {
  const connection = new Connection();
  const { signal } = interruption();
  const secrets = [
    connection.folder.path,
    DataFolder.usualPath,
    ...(['THROUGHLINE_CONFIG', 'THROUGHLINE_TLS_KEY'] as const).flatMap(
      (name) => connection.environment.text(name) ?? [],
    ),
  ];
  const folder =
    options.share === undefined ? undefined : await SharedFolder.open(options.share, secrets);

  const client = await connection.client();
  const me = await whoAmI(client, signal);
  if (!me) return;
  const token = me.deviceId
    ? await connection.token()
    : await ownToken(connection.folder, client, me, options);

  const daemon = new Daemon({
    url: client.url,
    token,
    tools: folder ? fileTools(folder) : [],
    journal: new Journal(connection.folder.pathOf(`journal/${digestOf(token).slice(0, 16)}`)),
    report: (news) => {
      say(oneLine(news));
    },
  });
  if (folder) say(`Sharing ${folder.root}`);
  await daemon.run(signal).catch((error: unknown) => {
    const isOurs = !me.deviceId && error instanceof Rejected && error.isFinalForToken;
    throw isOurs
      ? new Error(`${error.message} To enrol as a new device, add --enroll-again.`)
      : error;
  });
}

/** A daemon may well start before its server, so it waits. Undefined if it was stopped meanwhile. */
async function whoAmI(client: Client, signal: AbortSignal): Promise<Me | undefined> {
  for (let attempt = 0; !signal.aborted; attempt += 1) {
    try {
      return await client.me();
    } catch (error) {
      if (!isTransient(error)) throw error;
      if (attempt === 0) remark(`${messageOf(error)} Waiting for it.`);
      await pause(1000, signal);
    }
  }
  return undefined;
}

/** A key enrols a device once, with no more than lending a folder takes. It can never approve. */
async function ownToken(
  folder: DataFolder,
  client: Client,
  me: Me,
  { name, enrollAgain }: DeviceOptions,
): Promise<string> {
  const file = `devices/${digestOf([me.principalId, name]).slice(0, 16)}.token`;
  const stored = enrollAgain ? undefined : await folder.read(file);
  if (stored) return stored;
  const scopes = commonScopes(['workspace.read', 'workspace.write'], me.scopes);
  const { slug, token } = await client.registerDevice({ name, kind: 'cli', scopes });
  await folder.write(file, token);
  say(`Enrolled this machine as ${slug}. Its tools are named device.${slug}.*`);
  return token;
}
