import { randomUUID } from 'node:crypto';
import { Client } from '#libs/client';
import { ROLES, type Role } from '#libs/contracts/vocabulary';
import { BadSetting, DEPLOYMENT_KEY_FILE, OWNER_TOKEN_FILE } from '#libs/settings/environment';
import { Connection } from '../connection';
import { listing, type Output } from '../output';
import { when } from '../terminal';
import type { Command } from './command';
import { listOf } from './options';
import { revoke, withRevokeOptions, type RevokeOptions } from './revocation';

interface NewKeyOptions {
  readonly roles: Role[];
  readonly principal?: string;
  readonly agent?: string;
}

export function addKeys(program: Command): void {
  const keys = program.subcommand('keys', 'list, create, revoke and recover keys');

  keys
    .subcommand('list', 'list the keys of all principals', { isDefault: true })
    .requests(async (client) =>
      listing(await client.listKeys(), 'No keys.', {
        ID: 'id',
        NAME: 'name',
        ROLES: ({ roles, agent }) => `${roles.join(',')}${agent ? ` (${agent})` : ''}`,
        STATUS: 'status',
        PRINCIPAL: 'principalId',
        CREATED: ({ createdAt }) => when(createdAt),
        'ISSUED BY': 'issuedBy',
      }),
    );

  keys
    .subcommand('create <name>', 'create a key, and print its token')
    .requiredOption(
      '--roles <roles>',
      `its roles, comma-separated, from ${ROLES.join(', ')}`,
      listOf(ROLES),
    )
    .option(
      '--agent <name>',
      "the agent that a worker's key serves (default: the one with the key's name)",
    )
    .option('--principal <id>', 'create it for this principal instead of your own')
    .requests(async (client, name: string, { roles, principal, agent }: NewKeyOptions) => {
      const key = await client.issueKey({ name, roles, principalId: principal, agent });
      const text = `Created the key ${key.id}. Its token is shown only now:\n\n${key.token}`;
      return { json: key, text };
    });

  withRevokeOptions(keys.command('revoke <key>'))
    .description('revoke a key, with all that it issued')
    .requests((client, id: string, options: RevokeOptions) =>
      revoke(client, { kind: 'key', id, name: id }, options),
    );

  keys
    .subcommand(
      'recover',
      "get a new owner's token from the running server, with the deployment key",
    )
    .prints(recover);
}

async function recover(): Promise<Output> {
  const { DeploymentKey, readSecret } = await import('#libs/settings');
  const connection = new Connection();
  const { folder, environment } = connection;
  const secret = readSecret(environment) ?? (await folder.read(DEPLOYMENT_KEY_FILE));
  if (!secret)
    throw new BadSetting(
      `The deployment key is neither in THROUGHLINE_SECRET nor in ${folder.pathOf(DEPLOYMENT_KEY_FILE)}.`,
    );
  const [nonce, at] = [randomUUID(), new Date().toISOString()];
  const proof = new DeploymentKey(secret).recoveryProof(nonce, at);
  const key = await new Client(await connection.url()).recoverAccess({ nonce, at, proof });
  await folder.replace(OWNER_TOKEN_FILE, key.token);
  const text = `Wrote the token of the new key ${key.id} to ${folder.pathOf(OWNER_TOKEN_FILE)}.\nThe lost key still works until you revoke it. That takes the devices that it enrolled too, unless you pass --keep or --keep-all.`;
  return { json: key, text };
}
