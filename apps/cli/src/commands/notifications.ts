import type { Client, Schemas } from '#libs/client';
import { NOTICE_KINDS, type NoticeKind } from '#libs/contracts/vocabulary';
import { pause } from '#libs/platform/concurrency';
import { activeDeviceId } from '../devices';
import { listing, sheetOf, type Output } from '../output';
import { PROGRAM, when } from '../terminal';
import type { Command } from './command';
import { listOf, type Limit } from './options';

const TEST_TIMEOUT_MS = 20_000;

export function addNotifications(program: Command): void {
  program
    .subcommand('notifications', 'list what waits for you or ended without you, newest first')
    .limited(50)
    .requests(async (client, { limit }: Limit) =>
      listing(await client.list('/v1/notifications', { limit }), 'The inbox is empty.', {
        AT: ({ at }) => when(at),
        WHAT: 'title',
        'APPROVAL OR SESSION': ({ approvalId, sessionId }) => approvalId ?? sessionId,
      }),
    );

  const push = program.subcommand('push', "set where a device's notifications go");
  const add = (name: string, description: string): Command =>
    push.subcommand(name, description).argument('<device>', 'its id or slug');

  add('show', "print the device's transport and muted kinds").requests(
    pushSettings((client, id) => client.request('get', '/v1/devices/{id}/push', { id })),
  );

  add('ntfy', 'push to an ntfy topic')
    .argument('<url>', "the topic's URL")
    .option('--token <token>', "ntfy's access token, if the topic needs one")
    .requests(setTransport('ntfy'));

  add('webhook', 'post to a URL, and print the secret that signs each post')
    .argument('<url>')
    .requests(setTransport('webhook'));

  add('off', "remove the device's transport").requests(
    pushSettings((client, id) => client.request('delete', '/v1/devices/{id}/push', { id })),
  );

  const kindsHelp = `a comma-separated list from ${NOTICE_KINDS.join(', ')}, or '' for none`;
  add('mute', 'set the kinds of notification that the device does not get')
    .argument('<kinds>', kindsHelp, listOf(NOTICE_KINDS))
    .requests(
      pushSettings((client, id, kinds: NoticeKind[]) =>
        client.request('put', '/v1/devices/{id}/mutes', { id, body: { kinds } }),
      ),
    );

  add('test', 'send a test push, and say how it went').requests(sendTest);

  add('log', 'list the deliveries to the device, newest first')
    .limited(50)
    .requests(async (client, device: string, { limit }: Limit) => {
      const id = await activeDeviceId(client, device);
      const deliveries = await client.list('/v1/devices/{id}/deliveries', { id, limit });
      return listing(deliveries, 'Nothing was sent to it yet.', {
        AT: ({ at }) => when(at),
        KIND: 'kind',
        STATUS: 'status',
        ATTEMPTS: 'attempts',
        DETAIL: 'detail',
      });
    });
}

function setTransport(transport: 'ntfy' | 'webhook') {
  return pushSettings((client, id, url: string, { token }: { token?: string }) =>
    client.request('put', '/v1/devices/{id}/push', { id, body: { transport, url, token } }),
  );
}

function pushSettings<Args extends unknown[]>(
  request: (client: Client, id: string, ...args: Args) => Promise<Schemas['Push']>,
) {
  return async (client: Client, device: string, ...args: Args): Promise<Output> => {
    const push = await request(client, await activeDeviceId(client, device), ...args);
    const text = sheetOf([
      ['Transport', push.transport ?? 'none'],
      ['Muted', push.mutedKinds.join(', ') || 'nothing'],
      ['Secret', push.secret && `${push.secret} (shown only now)`],
    ]);
    return { json: push, text };
  };
}

async function sendTest(client: Client, device: string): Promise<Output> {
  const id = await activeDeviceId(client, device);
  const { notificationId } = await client.request('post', '/v1/devices/{id}/push/test', { id });
  const giveUpAt = Date.now() + TEST_TIMEOUT_MS;
  while (Date.now() < giveUpAt) {
    await pause(200);
    const deliveries = await client.list('/v1/devices/{id}/deliveries', { id, limit: 50 });
    const sent = deliveries.find((it) => it.notificationId === notificationId);
    if (!sent) continue;
    if (sent.status === 'delivered') return { json: sent, text: 'The push service accepted it.' };
    return { json: sent, text: `The test push failed. ${sent.detail ?? ''}`, exitCode: 1 };
  }
  throw new Error(`No worker has tried it yet. "${PROGRAM} push log" will show when one has.`);
}
