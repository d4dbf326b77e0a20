import { Scenario } from '../../../test/support/given';
import {
  attachDevice,
  detachDevice,
  devices,
  registerDevice,
  revokeDevice,
  setDeviceScopes,
} from './device';
import { slugOf } from './slug';

const tools = [{ name: 'echo', description: '', inputSchema: {}, effect: 'read' }];
const registered = (kind = 'laptop') =>
  new Scenario(devices).given((device) =>
    registerDevice(device, { deviceId: 'd', kind, scopes: ['session.read'] }),
  );
const attach =
  (linkId, offered = tools) =>
  (device) =>
    attachDevice(device, { linkId, nodeId: 'n', tools: offered });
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

it('lets a surface attach, but not with tools', () => {
  registered('slack').when(attach('a', [])).thenEvents('device.attached');
  registered('slack').when(attach('a')).thenRefused('invalid_request');
});

it('lets nothing follow a revocation', () => {
  const revoked = registered().given(attach('a'), revokeDevice);
  revoked.when(revokeDevice).thenNothing();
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
