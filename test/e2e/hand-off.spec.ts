import { call, without } from '../support/api';
import { tool } from '../support/fake-device';
import { Server } from '../support/server';
import { until } from '../support/until';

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
  const session = await owner.openSession({ mode: 'auto' });
  const run = await submitter.say(session, SAVE);
  expect(run.suspension).toMatchObject({ kind: 'HAND_OFF', deviceId: laptop.id });
  return run;
}

const outcomeOf = async ({ id }) => (await owner.finished(id)).calls[0];
const OFFLINE = { outcome: 'unavailable', code: 'tool.device_offline' };

it('holds an approved write on default settings, and says so beforehand', async () => {
  const run = await owner.say(await owner.openSession(), SAVE);
  const approval = `/v1/approvals/${run.suspension.approvalId}`;
  expect(await owner.read(approval)).toMatchObject({ deviceAsleep: true });
  await owner.approve(run);
  await until(async () => (await owner.read(`/v1/runs/${run.id}`)).suspension?.kind === 'HAND_OFF');
  await laptop.attach();
  expect(await outcomeOf(run)).toMatchObject({ outcome: 'succeeded' });
  expect(await owner.read(approval)).toMatchObject({ deviceAsleep: false });
});

it('can be stopped, and then the run goes on and nothing is sent', async () => {
  const run = await handedOff();
  await owner.expect(202, 'POST', `/v1/runs/${run.id}/stop-waiting`);
  expect(await owner.finished(run.id)).toMatchObject({ status: 'COMPLETED', calls: [OFFLINE] });
  const link = await laptop.attach();
  await owner.say(await owner.openSession(), call('device.laptop.look'));
  expect(link.calls).toMatchObject([{ tool: 'look' }]);
});

it('is stopped for all calls to that device at once, and a repeat ends no other wait', async () => {
  const tablet = await owner.newDevice('tablet');
  await (await tablet.attach()).leave();
  await owner.presenceBecomes(tablet, 'offline');
  const step = [SAVE, call('device.tablet.save'), call('device.laptop.exec')].join('\n');
  const run = await owner.say(await owner.openSession({ mode: 'auto' }), step);
  const [first, , third] = run.calls.map(({ id }) => id);
  const stop = (body) => owner.expect(202, 'POST', `/v1/runs/${run.id}/stop-waiting`, body);
  expect(await stop({ callId: first })).toEqual({ runId: run.id, callIds: [first, third] });
  await until(
    async () => (await owner.read(`/v1/runs/${run.id}`)).suspension?.deviceId === tablet.id,
  );
  expect((await stop({ callId: first })).callIds).toEqual([]);

  await tablet.attach();
  expect((await owner.finished(run.id)).calls).toMatchObject([
    OFFLINE,
    { outcome: 'succeeded' },
    OFFLINE,
  ]);
  expect((await stop()).callIds).toEqual([]);
});

it('can be cancelled, and then nothing is sent', async () => {
  const run = await handedOff();
  await owner.expect(202, 'POST', `/v1/runs/${run.id}/cancel`);
  const link = await laptop.attach();
  await owner.say(await owner.openSession(), call('device.laptop.look'));
  expect(await outcomeOf(run)).toMatchObject({ outcome: 'cancelled' });
  expect(link.calls).toMatchObject([{ tool: 'look' }]);
});

it('lends no tools of a device that was last seen over 30 days ago', async () => {
  const pinnedAfter = async (days) => {
    const at = new Date(Date.now() - days * 86_400_000).toISOString();
    await server.query('update throughline.presence set last_seen_at = $1 where id = $2', [
      at,
      laptop.id,
    ]);
    // News of a device makes the node read its offers again.
    await owner.newDevice('phone');
    return (await owner.openSession()).tools.some(({ deviceId }) => deviceId === laptop.id);
  };
  expect([await pinnedAfter(29), await pinnedAfter(31)]).toEqual([true, false]);
});

it('gives a device time to return after a restart, even in a session that does not wait', async () => {
  await laptop.attach();
  const run = await owner.say(await owner.openSession({ onDeviceOffline: 'fail' }), SAVE);
  await server.restart('SIGTERM');
  await owner.approve(run);
  await until(async () => (await owner.read(`/v1/runs/${run.id}`)).suspension?.kind === 'HAND_OFF');
  await laptop.attach();
  expect(await outcomeOf(run)).toMatchObject({ outcome: 'succeeded' });
});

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

it('is not dropped in silence when its submitter signs out', async () => {
  const phone = await owner.newDevice('phone');
  const run = await handedOff(phone);
  await phone.revoke(phone);
  await owner.runBecomes(run.id, 'CANCELLED');
  expect(await owner.all('/v1/notifications')).toMatchObject([
    { kind: 'run_failed', runId: run.id },
  ]);
});

it('ends at its deadline', async () => {
  await fallAsleep(await Server.start({ limits: { handOffTtlSeconds: 1 } }));
  const session = await owner.openSession({ onDeviceOffline: 'wait', mode: 'auto' });
  const reader = await owner.follow(session);
  expect(await outcomeOf({ id: await owner.submit(session, SAVE) })).toMatchObject(OFFLINE);
  expect((await reader.sees('run.suspended')).data.kind).toBe('HAND_OFF');
});

it('makes no call to a device that comes back with another schema', async () => {
  const run = await handedOff();
  const link = await laptop.attach([tool('save', 'write', { inputSchema: {} })]);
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
