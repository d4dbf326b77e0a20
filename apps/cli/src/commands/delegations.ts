import type { Client } from '#libs/client';
import { activeDeviceId } from '../devices';
import { listing, type Output } from '../output';
import { when } from '../terminal';
import type { Command } from './command';
import { count } from './options';

interface Terms {
  readonly agent?: string;
  readonly hours?: number;
  readonly approvals: boolean;
  readonly off?: boolean;
}

export function addDelegations(devices: Command): void {
  devices
    .subcommand('delegate', 'let a device use its own tools while it cannot reach the core')
    .argument('<device>', 'its id or slug')
    .option('--hours <n>', 'how long it may work after it was last attached (default: 72)', count)
    .option('--agent <name>', "use this agent's tools, clearance and instructions")
    .option('--no-approvals', 'let calls that need approval wait until it is back')
    .option('--off', 'withdraw the delegation')
    .conflictsWith('hours', 'agent')
    .requests(delegate);

  devices
    .subcommand('trails', "list what the core has found in a device's offline trails")
    .argument('<device>', 'its id or slug')
    .requests(async (client, device: string) => {
      const id = await activeDeviceId(client, device, { orRevoked: true });
      const history = await client.list('/v1/devices/{id}/history', { id });
      const { describeFinding } = await import('#libs/engine');
      const trails = history.flatMap(({ at, trail }) => (trail ? { at, ...trail } : []));
      return listing(trails, 'The device has uploaded no trail.', {
        ID: 'trailId',
        RECEIVED: ({ at }) => when(at),
        ENTRIES: 'entries',
        FINDINGS: ({ findings: [first], findingCount }) =>
          first ? `${findingCount}. ${describeFinding(first)}` : 'none',
      });
    });

  devices
    .subcommand('erase-trail <trail>', "erase a trail's content from the log and from its device")
    .requests(async (client, id: string) => {
      await client.request('delete', '/v1/trails/{id}', { id });
      const text = 'Erased. The device removes its own copy when it is next in touch.';
      return { json: { id }, text };
    });
}

async function delegate(client: Client, device: string, options: Terms): Promise<Output> {
  const { agent, hours, approvals, off } = options;
  const id = await activeDeviceId(client, device);
  if (off) {
    const terms = await client.request('delete', '/v1/devices/{id}/delegation', { id });
    const text = `Withdrawn.${terms.expiresAt ? ` If ${device} is offline, it can go on until ${when(terms.expiresAt)}.` : ''}`;
    return { json: terms, text };
  }
  const body = { agent, approvals, ttlSeconds: hours && hours * 3600 };
  const terms = await client.request('put', '/v1/devices/{id}/delegation', { id, body });
  const grant = `Once attached, ${device} can work offline for up to ${(terms.ttlSeconds ?? 0) / 3600} hours${approvals ? ', and whoever uses it can approve its calls' : ''}.`;
  const text = `${grant}\nA revocation reaches an offline device only when that time is over.`;
  return { json: terms, text };
}
