import { ARTIFACT_SCOPES, GUEST_SCOPES, type Scope } from '#libs/contracts/vocabulary';
import { EVERYDAY_SCOPES, activeDeviceId, heldAmong } from '../devices';
import { listing } from '../output';
import { PROGRAM, when } from '../terminal';
import type { Command } from './command';
import { scopeList } from './options';

const SURFACE = 'its id or slug, such as telegram';

export function addPairings(program: Command): void {
  const pairings = program.subcommand('pairings', 'let people write to a chat surface');

  pairings
    .subcommand('code', 'make a one-time code for /pair')
    .argument('<surface>', SURFACE)
    .option('--guest', 'pair somebody other than yourself')
    .option(
      '--scopes <scopes>',
      'its scopes, comma-separated (default: those to converse; for yourself, also those to approve, exchange files and use shared folders)',
      scopeList,
    )
    .requests(async (client, surface: string, options: { guest?: boolean; scopes?: Scope[] }) => {
      const { guest, scopes } = options;
      const usual = guest ? GUEST_SCOPES : [...EVERYDAY_SCOPES, ...ARTIFACT_SCOPES];
      const body = { guest, scopes: scopes ?? heldAmong(await client.me(), usual) };
      const id = await activeDeviceId(client, surface);
      const issued = await client.request('post', '/v1/devices/{id}/pairing-codes', { id, body });
      const text = `Before ${when(issued.expiresAt)}, ${issued.guest ? 'the guest writes' : 'write'} to ${surface}:\n\n  /pair ${issued.code}`;
      return { json: issued, text };
    });

  pairings
    .subcommand('list', 'list who is paired')
    .argument('<surface>', SURFACE)
    .requests(async (client, surface: string) => {
      const id = await activeDeviceId(client, surface);
      const items = await client.list('/v1/devices/{id}/pairings', { id });
      return listing(items, `Nobody yet. "${PROGRAM} pairings code ${surface}" invites somebody.`, {
        ID: 'id',
        SENDER: ({ sender }) => sender.id,
        NAME: ({ sender }) => sender.name,
        AS: ({ guest }) => (guest ? 'guest' : 'you'),
        STATUS: 'status',
        PAIRED: ({ pairedAt }) => when(pairedAt),
        'ISSUED BY': 'issuedBy',
      });
    });

  pairings
    .subcommand('revoke <pairing>', 'cut a sender off at once, and cancel their runs')
    .requests(async (client, id: string) => ({
      json: await client.request('post', '/v1/pairings/{id}/revoke', { id }),
      text: `Revoked ${id}.`,
    }));
}
