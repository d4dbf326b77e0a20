import { Option, type Command } from 'commander';
import type { Client, Schemas } from '#libs/client';
import { MACHINE_KINDS, SHARED_SCOPES, isChannel, type Scope } from '#libs/contracts/vocabulary';
import { connect } from '../connection';
import { EVERYDAY_SCOPES, activeDeviceId } from '../devices';
import { PROGRAM, show, showTable, when, type OutputOptions } from '../terminal';
import { addDelegations } from './delegations';
import { jsonOption, scopeList } from './options';
import { revoke, withRevokeOptions, type RevokeOptions } from './revocation';

interface NewDeviceOptions extends OutputOptions {
  readonly kind: Schemas['NewDevice']['kind'];
  readonly scopes?: Scope[];
  readonly manager?: boolean;
  readonly shared?: boolean;
}

export function addDevices(program: Command): void {
  const devices = program.command('devices').description('list, enrol and revoke devices');

  devices
    .command('list', { isDefault: true })
    .description('list devices')
    .addOption(jsonOption())
    .action(async (options: OutputOptions) => {
      const items = await (await connect()).listDevices();
      showTable(options, items, `No devices yet. "${PROGRAM} devices enroll <name>" invites one.`, {
        ID: ({ id }) => id,
        NAME: ({ name }) => name,
        SLUG: ({ slug }) => slug,
        KIND: ({ kind, shared }) => (shared ? `${kind}, shared` : kind),
        STATE: ({ status, presence }) => (status === 'revoked' ? status : presence),
        'LAST SEEN': ({ presence, lastSeenAt }) =>
          presence === 'online' ? 'now' : when(lastSeenAt),
        TOOLS: ({ capabilities }) => String(capabilities.length),
        'ISSUED BY': ({ kind, enrolledBy }) => (isChannel(kind) ? '' : enrolledBy),
      });
    });

  withDeviceOptions(devices.command('enroll <name>').alias('enrol'))
    .description('make a one-time link with which another machine logs in')
    .action(async (name: string, options: NewDeviceOptions) => {
      const client = await connect();
      const enrollment = await client.issueEnrollment(await requestFor(client, name, options));
      const text = `On the new device, before ${when(enrollment.expiresAt)}, open the link in a browser, or run:\n\n  ${PROGRAM} login '${enrollment.url}'\n\nThe code alone is ${enrollment.code}.`;
      show(options, enrollment, text);
    });

  withDeviceOptions(devices.command('add <name>'))
    .description('register a device, and print its token')
    .action(async (name: string, options: NewDeviceOptions) => {
      const client = await connect();
      const device = await client.registerDevice(await requestFor(client, name, options));
      show(
        options,
        device,
        `Registered ${device.slug} (${device.id}). Its token is shown only now:\n\n${device.token}`,
      );
    });

  devices
    .command('scopes')
    .description("print or replace a device's scopes")
    .argument('<device>', 'its id or slug')
    .argument('[scopes]', 'the new scopes, comma-separated', scopeList)
    .addOption(jsonOption())
    .action(async (device: string, wanted: Scope[] | undefined, options: OutputOptions) => {
      const client = await connect();
      const id = await activeDeviceId(client, device);
      const { scopes } = await (wanted ? client.setDeviceScopes(id, wanted) : client.getDevice(id));
      show(options, { id, scopes }, scopes.join('\n') || 'No scopes.');
    });

  devices
    .command('share')
    .description('let a device see only the conversations opened on it from now on, for good')
    .argument('<device>', 'its id or slug')
    .addOption(jsonOption())
    .action(async (name: string, options: OutputOptions) => {
      const client = await connect();
      const id = await activeDeviceId(client, name);
      await client.shareDevice(id);
      show(options, { id, shared: true }, `${name} is now a shared device.`);
    });

  withRevokeOptions(devices.command('revoke'))
    .description('revoke a device for good, with everything that it issued')
    .argument('<device>', 'its id or slug')
    .action(async (name: string, options: RevokeOptions) => {
      const client = await connect();
      // What a device issued outlives its signing out, so it can still be revoked.
      const id = await activeDeviceId(client, name, { orRevoked: true });
      await revoke(client, { kind: 'device', id, name }, options);
    });

  addDelegations(devices);
}

function withDeviceOptions(command: Command): Command {
  return command
    .addOption(
      new Option(
        '--kind <kind>',
        `the kind of device: ${MACHINE_KINDS.join(', ')}, or a chat channel`,
      ).default('cli'),
    )
    .option(
      '--scopes <scopes>',
      'its scopes, comma-separated (default: those to converse, approve and use shared folders)',
      scopeList,
    )
    .option('--manager', 'let it manage devices')
    .option(
      '--shared',
      'let it see only its own conversations (its default scopes are those to converse)',
    )
    .addOption(jsonOption());
}

async function requestFor(
  client: Client,
  name: string,
  { kind, scopes, manager, shared }: NewDeviceOptions,
): Promise<Schemas['NewDevice']> {
  const usual: readonly string[] = shared ? SHARED_SCOPES : EVERYDAY_SCOPES;
  return {
    name,
    kind,
    manager,
    shared,
    scopes: scopes ?? (await client.me()).scopes.filter((held) => usual.includes(held)),
  };
}
