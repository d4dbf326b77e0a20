import { call, without } from '../support/api';
import { tool } from '../support/fake-device';
import { Server } from '../support/server';

const SAVE = call('device.laptop.save');

let server, owner, laptop;
beforeAll(async () => (server = await Server.start()));
beforeEach(() => fallAsleep(server));

async function fallAsleep(at) {
  owner = await at.newOwner();
  laptop = await owner.newDevice('laptop');
  await (await laptop.attach()).leave();
  await owner.presenceBecomes(laptop, 'offline');
}

async function handedOff(submitter = owner) {
  const session = await owner.openSession({ onDeviceOffline: 'wait', mode: 'auto' });
  const run = await submitter.say(session, SAVE);
  expect(run.suspension).toMatchObject({ kind: 'HAND_OFF', deviceId: laptop.id });
  return run;
}

const outcomeOf = async ({ id }) => (await owner.finished(id)).calls[0];
const OFFLINE = { outcome: 'unavailable', code: 'tool.device_offline' };

it('is not ended by another device, even one of the same name', async () => {
  const run = await handedOff();
  const namesake = await (await owner.newDevice('laptop')).attach();
  const link = await laptop.attach();
  expect(await outcomeOf(run)).toMatchObject({ outcome: 'succeeded' });
  expect([link.calls.length, namesake.calls.length]).toEqual([1, 0]);
});

it('ends on revocation', async () => {
  const run = await handedOff();
  await owner.revoke(laptop);
  expect(await outcomeOf(run)).toMatchObject(OFFLINE);
});

it('ends at its deadline', async () => {
  await fallAsleep(await Server.start({ limits: { handOffTtlSeconds: 1 } }));
  const session = await owner.openSession({ onDeviceOffline: 'wait', mode: 'auto' });
  const reader = await owner.follow(session);
  expect(await outcomeOf({ id: await owner.submit(session, SAVE) })).toMatchObject(OFFLINE);
  expect((await reader.sees('run.suspended')).data.kind).toBe('HAND_OFF');
});

it('can be cancelled, and then nothing is sent', async () => {
  const run = await handedOff();
  await owner.expect(202, 'POST', `/v1/runs/${run.id}/cancel`);
  const link = await laptop.attach();
  await owner.say(await owner.openSession(), call('device.laptop.look'));
  expect(await outcomeOf(run)).toMatchObject({ outcome: 'cancelled' });
  expect(link.calls).toMatchObject([{ tool: 'look' }]);
});

it.each([
  ['without the tool', []],
  ['with another schema', [tool('save', 'write', { inputSchema: {} })]],
  ['with another effect', [tool('save', 'read')]],
])('makes no call to a device that comes back %s', async (_, tools) => {
  const run = await handedOff();
  const link = await laptop.attach(tools);
  expect(await outcomeOf(run)).toMatchObject({
    outcome: 'unavailable',
    code: 'tool.not_registered',
  });
  expect(link.calls).toEqual([]);
});

it.each(['submitter', 'executor', 'principal'])(
  'is judged again, by what the %s then holds',
  async (who) => {
    const phone = await owner.newDevice('phone');
    const run = await handedOff(phone);
    const scopes = without('workspace.write');
    if (who === 'principal')
      await server.root.expect(200, 'PUT', `/v1/principals/${owner.principalId}/scopes`, {
        scopes,
      });
    else await owner.setScopes(who === 'submitter' ? phone : laptop, scopes);
    const link = await laptop.attach();
    expect(await outcomeOf(run)).toMatchObject({ outcome: 'denied', code: 'gate.scope' });
    expect(link.calls).toEqual([]);
  },
);
