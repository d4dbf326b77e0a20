import { generateKeyPairSync } from 'node:crypto';
import { createSecureServer } from 'node:http2';
import { json } from 'node:stream/consumers';
import { verify } from 'jsonwebtoken';
import { trustedCertificate } from '../support/certificate';
import { freePort, listen } from '../support/ports';
import { isExpected, serve } from '../support/programs';
import { Receiver } from '../support/receiver';
import { scratchFile } from '../support/scratch';
import { Server } from '../support/server';
import { until } from '../support/until';
import { newSubscription, startPushService } from '../support/web-push';

const appleKeys = generateKeyPairSync('ec', { namedCurve: 'P-256' });
const googleKeys = generateKeyPairSync('rsa', { modulusLength: 2048 });
const pemOf = ({ privateKey }) => privateKey.export({ type: 'pkcs8', format: 'pem' });
const DEAD = 'dead'.repeat(16);

let root, google;
const apple = [];
beforeAll(async () => {
  const { cert, key } = trustedCertificate();
  const apns = createSecureServer({ key, cert }, async (request, response) => {
    apple.push({ headers: request.headers, body: await json(request) });
    if (request.url.endsWith(DEAD)) response.writeHead(410).end('{"reason":"Unregistered"}');
    else response.end();
  });
  google = await Receiver.start();
  google.answer = ({ path, body }) => {
    if (path === '/token') return [200, {}, { access_token: 'granted', expires_in: 3600 }];
    return String(body).includes(DEAD)
      ? [404, {}, { error: { details: [{ errorCode: 'UNREGISTERED' }] } }]
      : [200, {}, {}];
  };
  const account = {
    project_id: 'ours',
    client_email: 'push@ours.test',
    private_key: pemOf(googleKeys),
    token_uri: `${google.url}/token`,
  };
  const push = {
    allowPrivateHosts: ['127.0.0.1'],
    contact: 'mailto:owner@example.org',
    apns: {
      keyFile: scratchFile('key.p8', pemOf(appleKeys)),
      keyId: 'KEY',
      teamId: 'TEAM',
      topic: 'test.app',
      address: '127.0.0.1',
      port: await listen(apns),
    },
    fcm: {
      serviceAccountFile: scratchFile('account.json', JSON.stringify(account)),
      apiRoot: google.url,
    },
  };
  root = (await Server.start({ config: { push } })).root;
});

/** Sends a test push to a new device. Answers the entry in its ledger, and the transport that it is left with. */
async function pushTo(target) {
  const { id } = await root.newDevice('phone');
  await root.expect(200, 'PUT', `/v1/devices/${id}/push`, target);
  await root.expect(202, 'POST', `/v1/devices/${id}/push/test`);
  const delivery = await until(async () => (await root.all(`/v1/devices/${id}/deliveries`))[0]);
  return { ...delivery, ...(await root.read(`/v1/devices/${id}/push`)) };
}

const DROPPED = { status: 'dropped', transport: null };

it('sends Web Push that the subscription decrypts, signed with the published key', async () => {
  const { webPushKey, transports } = await root.read('/v1/push');
  const service = await startPushService(webPushKey);
  const { subscription, read } = newSubscription(`${service.url}/sub`);
  const { notificationId, status } = await pushTo({ transport: 'webpush', subscription });
  const { headers, body } = await service.gets();
  expect([status, headers.ttl, headers['content-encoding']]).toEqual([
    'delivered',
    '86400',
    'aes128gcm',
  ]);
  expect(read(body)).toMatchObject({
    id: notificationId,
    title: 'Test notification',
  });

  expect((await pushTo({ transport: 'webpush', subscription })).status).toBe('delivered');
  expect([...service.tokens.values()]).toMatchObject([{ sub: 'mailto:owner@example.org' }]);
  expect(transports).toHaveLength(5);

  service.answer = () => [404];
  expect(await pushTo({ transport: 'webpush', subscription })).toMatchObject(DROPPED);
});

(isExpected('ntfy') ? it : it.skip)('publishes to a real ntfy server', async () => {
  const port = await freePort();
  await serve(
    'ntfy',
    ['serve', '--config', scratchFile('server.yml', ''), '--listen-http', `127.0.0.1:${port}`],
    port,
  );
  const url = `http://127.0.0.1:${port}/mine`;
  const { notificationId, status } = await pushTo({ transport: 'ntfy', url });
  expect(status).toBe('delivered');
  expect(await (await fetch(`${url}/json?poll=1`)).json()).toMatchObject({
    title: 'Test notification',
    click: `${root.url}/`,
    sequence_id: notificationId,
  });
});

it('speaks to APNs over HTTP/2 with a signed token', async () => {
  const token = 'ab'.repeat(32);
  const { notificationId, status } = await pushTo({ transport: 'apns', token, sandbox: true });
  const [{ headers, body }] = apple;
  expect(status).toBe('delivered');
  expect(headers).toMatchObject({
    ':path': `/3/device/${token}`,
    'apns-topic': 'test.app',
    'apns-push-type': 'alert',
    'apns-collapse-id': notificationId,
  });
  expect(body).toMatchObject({
    aps: { alert: { title: 'Test notification' } },
    notification: { id: notificationId },
  });
  expect(
    verify(headers.authorization.split(' ')[1], appleKeys.publicKey, { complete: true }),
  ).toMatchObject({ header: { kid: 'KEY' }, payload: { iss: 'TEAM' } });
  expect(await pushTo({ transport: 'apns', token: DEAD })).toMatchObject(DROPPED);
});

it('signs in to FCM once as the service account', async () => {
  const { notificationId, status } = await pushTo({ transport: 'fcm', token: 'live' });
  expect(await pushTo({ transport: 'fcm', token: DEAD })).toMatchObject(DROPPED);
  const [signIn, send] = google.posts;
  expect([status, google.posts.length]).toEqual(['delivered', 3]);
  expect(
    verify(new URLSearchParams(String(signIn.body)).get('assertion'), googleKeys.publicKey),
  ).toMatchObject({ iss: 'push@ours.test', aud: `${google.url}/token` });
  expect(send).toMatchObject({
    path: '/v1/projects/ours/messages:send',
    headers: { authorization: 'Bearer granted' },
  });
  expect(JSON.parse(send.body).message).toMatchObject({
    token: 'live',
    notification: { title: 'Test notification' },
    data: { id: notificationId },
  });
});
