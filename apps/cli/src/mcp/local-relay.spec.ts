import { publicKeyNameOf } from '#libs/contracts/seals';
import { DeviceHome, OfflineRunner } from '#libs/device';
import { DataFolder } from '#libs/settings/environment';
import { scratchFolder } from '../../../../test/support/scratch';
import { delegationOf } from '../../../../test/support/trail-scenario';
import { LocalDevice } from '../device/local-device';
import { LocalRelay } from './local-relay';

async function resultOfLook(limits) {
  const home = DeviceHome.of(new DataFolder(scratchFolder()), 'token');
  const publicKey = publicKeyNameOf(await home.key());
  const delegation = delegationOf({ publicKey, now: new Date(), agent: { limits } });
  await home.hold(delegation, { url: '', lending: { cwd: '.', secrets: [] } });
  const look = {
    offer: { name: 'look', effect: 'read', inputSchema: {} },
    run: async () => 'seen',
  };
  const runner = new OfflineRunner(home, async () => [look]);
  jest.spyOn(LocalDevice, 'find').mockResolvedValue({ runner, fullNameOf: (name) => name });

  const relay = new LocalRelay();
  const call = { tool: 'device.laptop.look', arguments: {} };
  const handle = await relay.begin(call, { name: 'host', id: 'host' });
  return (await relay.follow(handle, new AbortController().signal)).result;
}

it('answers with the outcome of a call whose run then fails at its step limit', async () => {
  const result = await resultOfLook({ steps: 1, toolCalls: 1 });
  expect(result).toMatchObject({ outcome: 'succeeded', output: 'seen' });
});

it('answers with the failure of a run that has made no call', async () => {
  const result = await resultOfLook({ steps: 0, toolCalls: 1 });
  expect(result).toMatchObject({ outcome: 'failed', code: 'run.step_limit' });
});
