import { readFileSync } from 'node:fs';
import path from 'node:path';
import { publicKeyNameOf } from '#libs/contracts/seals';
import { Examiner, entryAfter } from '#libs/engine';
import { DataFolder } from '#libs/settings';
import { scratchFolder } from '../../../test/support/scratch';
import { delegationOf } from '../../../test/support/trail-scenario';
import { DeviceHome } from './home';
import { OfflineRunner } from './offline-runner';

const { signal } = new AbortController();
const APPROVE = { decision: 'approve', reason: null };
const toolOf = (name, effect, run) => ({ offer: { name, effect, inputSchema: {} }, run });

let home;
beforeEach(async () => {
  home = DeviceHome.of(new DataFolder(scratchFolder()), 'token');
  await delegate();
});

async function delegate(terms = {}) {
  const publicKey = publicKeyNameOf(await home.key());
  const delegation = delegationOf({ publicKey, now: new Date(), ...terms });
  await home.hold(delegation, { url: '', lending: { cwd: '.', secrets: [] } });
  return delegation;
}

async function begin(runner, ...names) {
  const content = names.map((name) => `/call device.laptop.${name}`).join('\n');
  return runner.advance(await runner.begin({ content, engine: 'direct', trust: 'USER' }), signal);
}

async function entriesOf({ trail }) {
  const entries = [];
  for await (const { text } of trail.entries()) entries.push(JSON.parse(text));
  const examiner = new Examiner({ deviceId: 'laptop', tip: null });
  for (const entry of entries) examiner.take(entry);
  expect(examiner.findings).toEqual([]);
  return entries;
}

it('makes reads side by side', async () => {
  let resolve;
  const promise = new Promise((it) => (resolve = it));
  const runner = new OfflineRunner(home, async () => [
    toolOf('first', 'read', () => promise),
    toolOf('second', 'read', async () => (resolve('woken'), 'done')),
  ]);
  const run = await begin(runner, 'first', 'second');
  expect(run.calls.map(({ result }) => result.output)).toEqual(['woken', 'done']);
  await entriesOf(runner);
});

it("fails a direct run at its agent's step limit, as the core does", async () => {
  await delegate({ agent: { limits: { steps: 1, toolCalls: 50 } } });
  const runner = new OfflineRunner(home, async () => [toolOf('look', 'read', async () => 'seen')]);
  const { calls, ending } = await begin(runner, 'look');
  expect(calls).toMatchObject([{ outcome: 'succeeded' }]);
  expect(ending).toMatchObject({ type: 'run.failed', data: { code: 'run.step_limit' } });
  await entriesOf(runner);
});

it('asks again for a call that was approved under a delegation that has since narrowed', async () => {
  const save = jest.fn(async () => 'saved');
  const runner = new OfflineRunner(home, async () => [toolOf('save', 'write', save)]);
  const { id: runId, calls } = await begin(runner, 'save');
  await runner.resolve(calls[0].id, APPROVE);
  await delegate({ scopes: ['workspace.write'] });
  const [{ approval }] = (await runner.advance(runId, signal)).calls;
  expect([approval.status, save.mock.calls]).toEqual(['pending', []]);

  await delegate();
  await runner.resolve(approval.id, APPROVE);
  expect((await runner.advance(runId, signal)).calls).toMatchObject([{ outcome: 'succeeded' }]);
  await entriesOf(runner);
});

it('goes on with a run that waits in a released trail, and writes what the release wrote', async () => {
  const text = readFileSync(path.join(__dirname, '../../../test/fixtures/trail-1.jsonl'), 'utf8');
  const { deviceId } = JSON.parse(text.split('\n')[0]);
  const released = text
    .replaceAll(deviceId, 'laptop')
    .trim()
    .split('\n')
    .slice(1)
    .map((line) => JSON.parse(line).events);

  // The fixture's keys are gone, so its events are signed again under a delegation of today.
  const { scopes } = released[0][0].data.delegation;
  const delegation = await delegate({ scopes, agent: { name: 'default' } });
  let tip = null;
  for (const events of released.slice(0, 8)) {
    for (const { type, data } of events) {
      if (type === 'delegation.held') data.delegation = delegation;
      if (type === 'approval.requested') data.expiresAt = delegation.expiresAt;
    }
    tip = entryAfter(tip, events, new Date(), await home.key());
    await home.folder.write(`trail/00000000${tip.seq}.json`, JSON.stringify(tip));
  }

  const tools = [toolOf('write_file', 'write', async () => ({ bytes: 5 }))];
  tools[0].offer.idempotent = released[9].at(-1).data.repeatable;
  const runner = new OfflineRunner(home, async () => tools);
  await runner.resolve('local-5-69b5-1', APPROVE);
  await runner.advance('local-5-69b5', signal);
  const comparable = (entries) =>
    JSON.parse(JSON.stringify(entries.slice(8)), (name, value) =>
      /^(nodeId|messageId|deadline)$/.test(name) ? typeof value : value,
    );
  const written = (await entriesOf(runner)).map(({ events }) => events);
  expect(comparable(written)).toEqual(comparable(released));
});
