import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { scratchFolder } from '../../../test/support/scratch';
import { until } from '../../../test/support/until';
import { digestOf } from '#libs/json';
import { CallRunner } from './call-runner';
import { Journal } from './journal';

const HOUR = 3_600_000;
const deadline = Date.now() + HOUR;
const call = {
  type: 'call',
  callId: 'c',
  tool: 't',
  arguments: {},
  argumentsDigest: digestOf({}),
  deadline: new Date(deadline).toISOString(),
};

let folder, run;
beforeEach(() => {
  folder = scratchFolder();
  run = jest.fn(async () => run.mock.calls.length);
});

/** Each is a daemon after a restart: they share only the disk. */
function runner(effect = 'write') {
  const offer = { name: 't', effect, inputSchema: { additionalProperties: false } };
  return new CallRunner([{ offer, run }], new Journal(folder), () => undefined);
}

it('answers a repeat with the first result: at once, later, and after a restart', async () => {
  const first = runner();
  const answers = await Promise.all([first.answer(call), first.answer(call)]);
  await first.acknowledge('c');
  answers.push(await runner().answer(call));
  expect(answers).toEqual(Array(3).fill({ type: 'result', callId: 'c', ok: true, output: 1 }));
  expect(run).toHaveBeenCalledTimes(1);
});

it.each([
  ['write', { ok: false, uncertain: true }],
  ['read', { ok: true, output: 2 }],
])('after dying during a %s, answers %j', async (effect, answer) => {
  run.mockImplementationOnce(() => new Promise(() => undefined));
  void runner(effect).answer(call);
  await until(() => run.mock.calls.length === 1);
  expect(await runner(effect).answer(call)).toMatchObject(answer);
});

it('aborts a cancelled call, and does not answer it', async () => {
  run.mockImplementation((_, signal) => once(signal, 'abort'));
  const daemon = runner();
  const answer = daemon.answer(call);
  await until(() => run.mock.calls.length === 1);
  daemon.cancel('c');
  expect(await answer).toBeUndefined();
});

it.each([
  [{ tool: 'other' }, /no such tool/],
  [{ argumentsDigest: 'other' }, /digest/],
  [{ deadline: new Date(0).toISOString() }, /deadline/],
  [{ arguments: { x: 1 }, argumentsDigest: digestOf({ x: 1 }) }, /additional/],
])('does not run a call with %j', async (changes, error) => {
  expect(await runner().answer({ ...call, ...changes })).toMatchObject({
    ok: false,
    error: expect.stringMatching(error),
  });
  expect(run).not.toHaveBeenCalled();
});

it('keeps an entry beyond both its acknowledgement and its deadline', async () => {
  const daemon = runner();
  await daemon.answer(call);
  await daemon.answer({ ...call, callId: 'unacknowledged' });
  await daemon.acknowledge('c');
  const entriesAt = async (time) => (
    await new Journal(folder).prune(new Date(time)),
    readdirSync(folder).length
  );
  expect(await entriesAt(deadline)).toBe(2);
  expect(await entriesAt(deadline + 2 * HOUR)).toBe(1);
  expect(await entriesAt(deadline + 200 * HOUR)).toBe(0);
});
