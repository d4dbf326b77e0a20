import { NEVER, of } from 'rxjs';
import type { HelloFrame } from '#libs/contracts';
import { DeviceLinks } from './device-links';
import type { LinkSocket } from './link-socket';

const device = { kind: 'device', id: 'laptop', principalId: 'owner' };
const ignore = (): undefined => undefined;

it('fails only the link if its device has an event of a later release', async () => {
  const fromLaterRelease = { stream: 'device-laptop', type: 'device.detached', schemaVersion: 99 };
  const dependencies = Object.values({
    commands: { execute: () => Promise.resolve(1) },
    grants: { authenticate: () => ({ credential: device }), watch: () => NEVER },
    quotas: { countRequest: ignore, links: { take: () => ignore } },
    following: { events: () => of(fromLaterRelease), state: () => NEVER },
    router: { dispatchedTo: () => NEVER },
    openCalls: { of: () => [], unconfirmedOf: () => [] },
    drafts: {},
    schemas: {},
    secrets: {},
    limits: {},
    log: { info: ignore },
  }) as unknown as ConstructorParameters<typeof DeviceLinks>;
  const closing = new AbortController();
  const socket = {
    closed: closing.signal,
    send: ignore,
    fail: (error: unknown) => {
      closing.abort(error);
    },
    onFrame: (take: (frame: HelloFrame) => void) => {
      take({ type: 'hello', token: 'token', tools: [] });
    },
  } as unknown as LinkSocket;

  await new DeviceLinks(...dependencies).serve(socket, AbortSignal.abort());

  expect(String(closing.signal.reason)).toContain('Upgrade Throughline.');
});
