import { DeploymentKey } from '#libs/settings';
import { startPushService } from '../../../test/support/web-push';
import { vapidOf } from './vapid';
import { VapidTokens } from './vapid-tokens';

const ANONYMOUS = 'https://www.rfc-editor.org/rfc/rfc8292';

async function start({ publicUrl, contact } = {}) {
  const vapid = vapidOf({ publicUrl, push: { contact } }, new DeploymentKey('a secret'));
  const service = await startPushService(vapid.publicKey);
  const own = new VapidTokens(vapid);
  /** Pushes to a new subscription, and answers the status. */
  const push = async (tokens = own) => {
    const endpoint = `${service.url}/${service.posts.length}`;
    const headers = { ttl: '60', authorization: tokens.authorizationFor(endpoint) };
    return (await fetch(endpoint, { method: 'POST', headers })).status;
  };
  return { vapid, service, push };
}

afterEach(() => jest.restoreAllMocks());

it.each([
  [{}, ANONYMOUS],
  [{ publicUrl: 'http://assistant.example.org' }, ANONYMOUS],
  [{ publicUrl: 'https://localhost:4180' }, ANONYMOUS],
  [{ publicUrl: 'https://Mac-mini.LOCAL' }, ANONYMOUS],
  [{ publicUrl: 'https://mac-mini.local.' }, ANONYMOUS],
  [{ publicUrl: 'https://nas' }, ANONYMOUS],
  [{ publicUrl: 'https://nas.home.arpa' }, ANONYMOUS],
  [{ publicUrl: 'https://192.168.1.20' }, ANONYMOUS],
  [{ publicUrl: 'https://[fd00::1]' }, ANONYMOUS],
  [{ contact: 'mailto:me@localhost' }, ANONYMOUS],
  [{ contact: 'mailto:you@example.com' }, ANONYMOUS],
  [{ contact: 'mailto: <me@example.org>' }, ANONYMOUS],
  [{ contact: 'mailto:me@nas.lan', publicUrl: 'https://a.example.org' }, 'https://a.example.org'],
  [
    { contact: 'mailto:me@example.org', publicUrl: 'https://a.example.org' },
    'mailto:me@example.org',
  ],
])('given %j, names a subject that Apple accepts: %s', async (given, sub) => {
  const { service, push } = await start(given);
  expect(await push()).toBe(201);
  expect([...service.tokens.values()]).toMatchObject([{ sub }]);
});

it('is refused with a local subject, and with a second token within the hour', async () => {
  const { vapid, push } = await start();
  expect(await push(new VapidTokens({ ...vapid, subject: 'https://mac-mini.local' }))).toBe(403);
  expect(await push()).toBe(201);
  expect(await push(new VapidTokens(vapid))).toBe(429);
});

it('shares a token among subscriptions, and renews it before it expires', async () => {
  const { service, push } = await start();
  const begin = Date.now();
  const clock = jest.spyOn(Date, 'now');
  for (let minutes = 0; minutes < 48 * 60; minutes += 45) {
    clock.mockReturnValue(begin + minutes * 60_000);
    expect(await push()).toBe(201);
  }
  expect(service.tokens.size).toBe(8);
});
