import type { Command } from 'commander';
import { GUEST_SCOPES, type Scope } from '#libs/contracts/vocabulary';
import { connect } from '../connection';
import { EVERYDAY_SCOPES, activeDeviceId } from '../devices';
import { PROGRAM, show, showTable, when, type OutputOptions } from '../terminal';
import { jsonOption, scopeList } from './options';

const SURFACE = 'its id or slug, such as telegram';

export function addPairings(program: Command): void {
  const pairings = program.command('pairings').description('let people write to a chat surface');

  pairings
    .command('code')
    .description('make a one-time code for /pair')
    .argument('<surface>', SURFACE)
    .option('--guest', 'pair somebody other than yourself')
    .option(
      '--scopes <scopes>',
      'its scopes, comma-separated (default: those to converse; for yourself, also those to approve and use shared folders)',
      scopeList,
    )
    .addOption(jsonOption())
    .action(
      async (surface: string, options: OutputOptions & { guest?: boolean; scopes?: Scope[] }) => {
        const client = await connect();
        const usual: readonly string[] = options.guest ? GUEST_SCOPES : EVERYDAY_SCOPES;
        const scopes =
          options.scopes ?? (await client.me()).scopes.filter((held) => usual.includes(held));
        const id = await activeDeviceId(client, surface);
        const issued = await client.request('post', '/v1/devices/{id}/pairing-codes', {
          id,
          body: { scopes, guest: options.guest },
        });
        show(
          options,
          issued,
          `Before ${when(issued.expiresAt)}, ${issued.guest ? 'the guest writes' : 'write'} to ${surface}:\n\n  /pair ${issued.code}`,
        );
      },
    );

  pairings
    .command('list')
    .description('list who is paired')
    .argument('<surface>', SURFACE)
    .addOption(jsonOption())
    .action(async (surface: string, options: OutputOptions) => {
      const client = await connect();
      const items = await client.list('/v1/devices/{id}/pairings', {
        id: await activeDeviceId(client, surface),
      });
      showTable(
        options,
        items,
        `Nobody yet. "${PROGRAM} pairings code ${surface}" invites somebody.`,
        {
          ID: ({ id }) => id,
          SENDER: ({ sender }) => sender.id,
          NAME: ({ sender }) => sender.name ?? '',
          AS: ({ guest }) => (guest ? 'guest' : 'you'),
          STATUS: ({ status }) => status,
          PAIRED: ({ pairedAt }) => when(pairedAt),
          'ISSUED BY': ({ issuedBy }) => issuedBy,
        },
      );
    });

  pairings
    .command('revoke <pairing>')
    .description('cut a sender off at once, and cancel their runs')
    .addOption(jsonOption())
    .action(async (id: string, options: OutputOptions) => {
      show(
        options,
        await (await connect()).request('post', '/v1/pairings/{id}/revoke', { id }),
        `Revoked ${id}.`,
      );
    });
}
