import { readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { call } from '../support/api';
import { cleanUp } from '../support/cleanup';
import { Daemon } from '../support/daemon';
import { LinkTap } from '../support/link-tap';
import { SHORT_LEASES, Server } from '../support/server';
import { until } from '../support/until';

it('a call that was sent into the link of a laptop just asleep runs when it wakes', async () => {
  const server = await Server.start({ limits: { linkPingSeconds: 2, linkGraceSeconds: 1 } });
  const { root } = server;
  const laptop = await root.newDevice('laptop');
  const tap = await LinkTap.to(server);
  const daemon = await Daemon.start(laptop, { flags: ['--shell'], via: tap });
  tap.swallows = ({ type }) => type === 'call';
  const session = await root.openSession({ onDeviceOffline: 'wait', mode: 'bypass' });
  const runId = await root.submit(
    session,
    call('device.laptop.shell', { command: 'printf x >> effect' }),
  );
  await until(() => tap.swallowed.length > 0);
  Object.assign(tap, { isDown: true, swallows: () => false }).cut();
  expect((await root.runBecomes(runId, 'WAITING_FOR_USER')).suspension.kind).toBe('HAND_OFF');

  tap.isDown = false;
  expect((await root.finished(runId)).calls).toMatchObject([{ outcome: 'succeeded' }]);
  expect(daemon.read('effect')).toBe('x');
});

it('a call that was cancelled while it lay in the socket of a frozen laptop never starts', async () => {
  const server = await Server.start({ limits: { linkPingSeconds: 2 } });
  const { root } = server;
  const laptop = await root.newDevice('laptop');
  const daemon = await Daemon.start(laptop, { flags: ['--shell'] });
  const run = await root.say(
    await root.openSession(),
    call('device.laptop.shell', { command: 'touch x' }),
  );
  daemon.process.child.kill('SIGSTOP');
  await root.approve(run);
  await root.presenceBecomes(laptop, 'offline');
  await root.expect(202, 'POST', `/v1/runs/${run.id}/cancel`);

  daemon.process.child.kill('SIGCONT');
  const late = await until(async () => (await root.read(`/v1/runs/${run.id}`)).calls[0].lateResult);
  expect(late).toMatchObject({ outcome: 'failed', error: 'The device never started this call.' });
  expect(readdirSync(daemon.folder)).toEqual([]);
});

/** One call stands at each step when the fault strikes. Its effect is an x appended to a file. */
const WAIT = 'until [ -e go ]; do sleep 0.1; done';
const STEPS = {
  proposed: { command: 'printf x >> proposed' },
  approved: { command: 'printf x >> approved' },
  dispatched: { command: 'printf x >> dispatched', swallowed: 'call' },
  begun: { command: `touch begun; ${WAIT}; printf x >> begun`, isRunning: true },
  effected: { command: `printf x >> effected; ${WAIT}`, isRunning: true },
  journalled: { command: 'printf x >> journalled', swallowed: 'result' },
  settled: { command: 'printf x >> settled', swallowed: 'ack' },
};

describe('at each step of a call', () => {
  let gateway, worker;
  beforeAll(async () => {
    gateway = await Server.start({ role: 'gateway', limits: SHORT_LEASES });
    worker = await gateway.peer('worker');
  });

  it.each(['link', 'daemon', 'core'])(
    'killing the %s repeats no effect, and leaves no call open',
    async (victim) => {
      const owner = await gateway.newOwner();
      const tap = await LinkTap.to(gateway);
      const daemon = await Daemon.start(await owner.newDevice('laptop'), {
        flags: ['--shell'],
        via: tap,
      });
      const go = () => writeFileSync(path.join(daemon.folder, 'go'), '');
      cleanUp.add(go);

      const runs = {};
      for (const [step, { command }] of Object.entries(STEPS))
        runs[step] = await owner.say(
          await owner.openSession({ onDeviceOffline: 'wait' }),
          call('device.laptop.shell', { command }),
        );
      const stepOf = (callId) =>
        Object.keys(runs).find((step) => runs[step].calls[0].id === callId);
      tap.swallows = ({ type, callId }) => STEPS[stepOf(callId)]?.swallowed === type;
      for (const step of Object.keys(STEPS).slice(2)) await owner.approve(runs[step]);
      await until(
        () => tap.swallowed.length === 3 && daemon.read('begun') === '' && daemon.read('effected'),
      );
      worker.process.child.kill('SIGSTOP');
      await owner.approve(runs.approved);

      tap.swallows = () => false;
      if (victim === 'core') {
        for (const node of [worker, gateway]) node.process.child.kill('SIGKILL');
        await Promise.all([worker, gateway].map((node) => node.restart('SIGKILL')));
      } else if (victim === 'daemon') {
        await daemon.process.stop('SIGKILL');
        worker.process.child.kill('SIGCONT');
        await daemon.boot();
      } else {
        tap.cut();
        worker.process.child.kill('SIGCONT');
      }
      go();
      await owner.approve(runs.proposed);

      for (const [step, { isRunning }] of Object.entries(STEPS)) {
        const [{ outcome }] = (await owner.finished(runs[step].id)).calls;
        const isKilled = victim === 'daemon' && isRunning;
        expect({ step, outcome, effect: daemon.read(step) }).toEqual({
          step,
          outcome: isKilled ? 'uncertain' : 'succeeded',
          effect: isKilled && step === 'begun' ? '' : 'x',
        });
      }
      // The device learns of every outcome, the one whose ack was lost too, and so can prune.
      await until(() =>
        Object.values(runs).every(({ calls: [{ id }] }) =>
          tap.passed.some(({ type, callId }) => callId === id && /ack|cancel/.test(type)),
        ),
      );
    },
  );
});
