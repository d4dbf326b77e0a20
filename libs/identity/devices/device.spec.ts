import { NOW, Scenario, later } from '../../../test/support/given';
import { range } from '../../../test/support/until';
import {
  attachDevice,
  detachDevice,
  registerDevice,
  revokeDevice,
  setDeviceScopes,
} from './decisions';
import { devices } from './device';
import { slugOf } from './registrar';

const tools = [{ name: 'echo', description: '', inputSchema: {}, effect: 'read' }];
const registered = (kind = 'laptop') =>
  new Scenario(devices).given((device) =>
    registerDevice(device, { deviceId: 'd', kind, scopes: ['session.read'] }),
  );
const attach =
  (linkId, offered = tools, now = NOW) =>
  (device) =>
    attachDevice(device, { linkId, nodeId: 'n', tools: offered, now });
const signOut = (device) => revokeDevice(device, null);
const detach = (linkId) => (device) => detachDevice(device, { linkId, reason: 'closed' });

it('replaces an older link, and names its epoch', () =>
  registered()
    .given(attach('a'))
    .when(attach('b'))
    .thenEvents(['device.detached', { epoch: 1, reason: 'replaced' }], 'device.attached'));

it('ignores the late close of a replaced link', () =>
  registered().given(attach('a'), attach('b')).when(detach('a')).thenNothing());

it('stores its tools again only when they change', () => {
  const seenBefore = registered().given(attach('a'), detach('a'));
  seenBefore.when(attach('b')).thenEvents(['device.attached', { tools: null }]);
  seenBefore.when(attach('b', [])).thenEvents(['device.attached', { tools: [] }]);
});

it('takes ten links a minute at once, and further ones six seconds apart', () => {
  const flapping = registered().given(...range(10).map((n) => attach(n)));
  flapping.when(attach('a', tools, later(5))).thenRefused('rate_limited');
  const again = flapping.append(flapping.decide(attach('a', tools, later(6))), later(6));
  again.when(attach('b', tools, later(11))).thenRefused('rate_limited');
  const calm = again.append(again.decide(attach('b', tools, later(60))), later(60));
  calm.when(attach('c', tools, later(60))).thenEvents('device.detached', 'device.attached');
});

it('lets a surface attach, but not with tools', () => {
  registered('slack').when(attach('a', [])).thenEvents('device.attached');
  registered('slack').when(attach('a')).thenRefused('invalid_request');
});

it('lets nothing follow a revocation', () => {
  const revoked = registered().given(attach('a'), signOut);
  revoked.when(signOut).thenNothing();
  revoked.when(detach('a')).thenNothing();
  revoked.when(attach('b')).thenRefused('unauthenticated');
  revoked.when((device) => setDeviceScopes(device, [])).thenRefused('device_revoked');
});

it.each([
  ['My Laptop', 'my-laptop'],
  ['  Café’s PC (2) ', 'cafes-pc-2'],
  ['a.b_c', 'a-b_c'],
  ['電話', 'mobile'],
  ['x'.repeat(50), 'x'.repeat(32)],
])('makes the name %j into the slug %s', (name, slug) => {
  expect(slugOf(name, 'mobile')).toBe(slug);
});
