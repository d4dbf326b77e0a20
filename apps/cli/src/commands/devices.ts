import type { Client, Schemas } from '#libs/client';
import { MACHINE_KINDS, SHARED_SCOPES, isChannel, type Scope } from '#libs/contracts/vocabulary';
import { EVERYDAY_SCOPES, activeDeviceId, heldAmong } from '../devices';
import { listing } from '../output';
import { PROGRAM, when } from '../terminal';
import type { Command } from './command';
import { addDelegations } from './delegations';
import { scopeList } from './options';
import { revoke, withRevokeOptions, type RevokeOptions } from './revocation';

type NewDeviceOptions = Omit<Schemas['NewDevice'], 'name' | 'scopes'> & { scopes?: Scope[] };

export function addDevices(program: Command): void {
  const devices = program.subcommand('devices', 'list, enrol and revoke devices');

  devices.subcommand('list', 'list devices', { isDefault: true }).requests(async (client) => {
    const items = await client.listDevices();
    return listing(items, `No devices yet. "${PROGRAM} devices enroll <name>" invites one.`, {
      ID: 'id',
      NAME: 'name',
      SLUG: 'slug',
      KIND: ({ kind, shared }) => (shared ? `${kind}, shared` : kind),
      STATE: ({ status, presence }) => (status === 'revoked' ? status : presence),
      'LAST SEEN': ({ presence, lastSeenAt }) => (presence === 'online' ? 'now' : when(lastSeenAt)),
      TOOLS: ({ capabilities }) => capabilities.length,
      'ISSUED BY': ({ kind, enrolledBy }) => (isChannel(kind) ? '' : enrolledBy),
    });
  });

  withDeviceOptions(devices.command('enroll <name>').alias('enrol'))
    .description('make a one-time link with which another machine logs in')
    .requests(async (client, name: string, options: NewDeviceOptions) => {
      const enrollment = await client.issueEnrollment(await requestFor(client, name, options));
      const text = `On the new device, before ${when(enrollment.expiresAt)}, open the link in a browser, or run:\n\n  ${PROGRAM} login '${enrollment.url}'\n\nThe code alone is ${enrollment.code}.`;
      return { json: enrollment, text };
    });

  withDeviceOptions(devices.command('add <name>'))
    .description('register a device, and print its token')
    .requests(async (client, name: string, options: NewDeviceOptions) => {
      const device = await client.registerDevice(await requestFor(client, name, options));
      const text = `Registered ${device.slug} (${device.id}). Its token is shown only now:\n\n${device.token}`;
      return { json: device, text };
    });

  devices
    .subcommand('scopes', "print or replace a device's scopes")
    .argument('<device>', 'its id or slug')
    .argument('[scopes]', 'the new scopes, comma-separated', scopeList)
    .requests(async (client, device: string, wanted?: Scope[]) => {
      const id = await activeDeviceId(client, device);
      const { scopes } = await (wanted ? client.setDeviceScopes(id, wanted) : client.getDevice(id));
      return { json: { id, scopes }, text: scopes.join('\n') || 'No scopes.' };
    });

  devices
    .subcommand(
      'share',
      'let a device see only the conversations opened on it from now on, for good',
    )
    .argument('<device>', 'its id or slug')
    .requests(async (client, device: string) => {
      const id = await activeDeviceId(client, device);
      await client.shareDevice(id);
      return { json: { id, shared: true }, text: `${device} is now a shared device.` };
    });

  withRevokeOptions(devices.command('revoke'))
    .description('revoke a device for good, with everything that it issued')
    .argument('<device>', 'its id or slug')
    .requests(async (client, name: string, options: RevokeOptions) => {
      // What a device issued outlives its signing out, so it can still be revoked.
      const id = await activeDeviceId(client, name, { orRevoked: true });
      return revoke(client, { kind: 'device', id, name }, options);
    });

  addDelegations(devices);
}

function withDeviceOptions(command: Command): Command {
  return command
    .option('--kind <kind>', `its kind: ${MACHINE_KINDS.join(', ')}, or a chat channel`, 'cli')
    .option(
      '--scopes <scopes>',
      'its scopes, comma-separated (default: those to converse, approve and use shared folders)',
      scopeList,
    )
    .option('--manager', 'let it manage devices')
    .option(
      '--shared',
      'let it see only its own conversations (its default scopes are those to converse)',
    );
}

async function requestFor(
  client: Client,
  name: string,
  { kind, scopes, manager, shared }: NewDeviceOptions,
): Promise<Schemas['NewDevice']> {
  const usual = shared ? SHARED_SCOPES : EVERYDAY_SCOPES;
  return { name, kind, manager, shared, scopes: scopes ?? heldAmong(await client.me(), usual) };
}
