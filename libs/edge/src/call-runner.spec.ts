import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { scratchFile, scratchFolder } from '../../../test/support/scratch';
import { range, until } from '../../../test/support/until';
import { CallRunner, Journal, OutcomeUnknown } from '#libs/client';
import { digestOf, jsonBytes } from '#libs/json';
import { MAX_OUTPUT_BYTES } from '#libs/protocol';
import { FolderShelf } from './folder-shelf';
import { NODE } from './node-platform';

const HOUR = 3_600_000;
const deadline = Date.now() + HOUR;
const CALL = {
  type: 'call',
  callId: 'c',
  tool: 't',
  arguments: {},
  argumentsDigest: digestOf({}),
  deadline: new Date(deadline).toISOString(),
};

let folder, run, progress;
beforeEach(() => {
  folder = scratchFolder();
  run = jest.fn(async () => run.mock.calls.length);
  progress = jest.fn();
});

/** Each is a daemon after a restart: they share only the disk. */
function daemon(effect = 'write') {
  const tool = { offer: { name: 't', effect, inputSchema: { additionalProperties: false } }, run };
  const runner = new CallRunner(new Journal(new FolderShelf(folder)), NODE, () => undefined);
  const send = (changes = {}) => {
    const call = { ...CALL, ...changes };
    return runner.answer({ call, tool: call.tool === 't' ? tool : undefined, progress });
  };
  return Object.assign(runner, { send });
}

const untilAborted = async (_, { signal }) => {
  if (!signal.aborted) await once(signal, 'abort');
  throw new Error('Aborted.');
};
const started = () => until(() => run.mock.calls.length === 1);

it('answers a repeat with the first result: at once, later, and after a restart', async () => {
  const first = daemon();
  const answers = await Promise.all([first.send(), first.send()]);
  await first.acknowledge('c');
  answers.push(await daemon().send(), await daemon().send({ deadline: new Date(0).toISOString() }));
  expect(answers).toEqual(Array(4).fill({ type: 'result', callId: 'c', ok: true, output: 1 }));
  expect(run).toHaveBeenCalledTimes(1);
});

describe.each([
  ['write', { ok: false, uncertain: true }],
  ['read', { ok: true, output: 2 }],
])('the repeat of a %s', (effect, answer) => {
  it('during which the daemon died', async () => {
    let release;
    run.mockImplementationOnce(() => new Promise((resolve) => (release = resolve)));
    const dead = daemon(effect).send();
    await started();
    expect(await daemon(effect).send()).toMatchObject(answer);
    release(null);
    await dead;
  });

  it('that was aborted with its link', async () => {
    run.mockImplementationOnce(untilAborted);
    const runner = daemon(effect);
    const aborted = runner.send();
    await started();
    runner.abort('its link was lost');
    expect(await aborted).toBeUndefined();
    expect(await runner.send()).toMatchObject(answer);
  });

  it('that was cancelled is not answered, and neither was the call', async () => {
    run.mockImplementation(untilAborted);
    const runner = daemon(effect);
    const cancelled = runner.send();
    await started();
    await runner.cancel('c');
    expect([await cancelled, await daemon(effect).send()]).toEqual([undefined, undefined]);
    expect(run).toHaveBeenCalledTimes(1);
  });
});

it('does not repeat a read that the core counts as more than that', async () => {
  run.mockImplementationOnce(untilAborted);
  const runner = daemon('read');
  const aborted = runner.send({ repeatable: false });
  await started();
  runner.abort('its link was lost');
  await aborted;
  expect(await runner.send({ repeatable: false })).toMatchObject({ uncertain: true });
  expect(run).toHaveBeenCalledTimes(1);
});

it('reports progress until it aborts a call at its deadline', async () => {
  jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate'] });
  try {
    const began = new Promise((resolve) => {
      run.mockImplementation((args, context) => (resolve(context), untilAborted(args, context)));
    });
    const answer = daemon().send({ deadline: new Date(Date.now() + 5000).toISOString() });
    const context = await began;
    jest.advanceTimersByTime(2000);
    for (const n of range(100)) context.progress(`step ${n}`);
    jest.advanceTimersByTime(2999);
    expect(context.signal.aborted).toBe(false);
    jest.advanceTimersByTime(1);
    expect(await answer).toBeUndefined();
    expect(progress.mock.calls.flat()).toEqual(['Still running after 2 s.', 'step 99']);
  } finally {
    jest.useRealTimers();
  }
});

it('runs a call that came too late when it comes again with more time', async () => {
  expect(await daemon().send({ deadline: new Date(0).toISOString() })).toMatchObject({
    error: expect.stringMatching(/deadline/),
  });
  expect(await daemon().send()).toMatchObject({ ok: true, output: 1 });
});

it.each([
  [{ tool: 'other' }, /no such tool/],
  [{ argumentsDigest: 'other' }, /digest/],
  [{ deadline: 'soon' }, /deadline/],
  [{ arguments: { x: 1 }, argumentsDigest: digestOf({ x: 1 }) }, /additional/],
])('does not run a call with %j', async (changes, error) => {
  expect(await daemon().send(changes)).toMatchObject({
    ok: false,
    error: expect.stringMatching(error),
  });
  expect(run).not.toHaveBeenCalled();
});

it('does not run a call that it cannot journal', async () => {
  folder = scratchFile('not a folder', '');
  expect(await daemon().send()).toMatchObject({ ok: false, uncertain: true });
  expect(run).not.toHaveBeenCalled();
});

it.each([
  ['write', true],
  ['read', undefined],
])(
  'passes on that a %s has an unknown outcome only where that matters',
  async (effect, uncertain) => {
    run.mockRejectedValue(new OutcomeUnknown('Gone.'));
    expect(await daemon(effect).send()).toEqual({
      type: 'result',
      callId: 'c',
      ok: false,
      error: 'Gone.',
      uncertain,
    });
  },
);

it.each([
  ['large', '\0🎉'.repeat(MAX_OUTPUT_BYTES)],
  ['deep', range(64).reduce((inner) => [inner], 0)],
])('cuts output that is too %s, and marks it', async (_, given) => {
  run.mockResolvedValue(given);
  const { output } = await daemon().send();
  expect(output.slice(-60)).toMatch(/\[cut by the device: the output had \d+ bytes\]$/);
  expect(jsonBytes(output)).toBeLessThanOrEqual(MAX_OUTPUT_BYTES);
});

it('keeps an entry beyond both its acknowledgement and its latest deadline', async () => {
  const runner = daemon();
  for (const callId of ['c', 'extended', 'unacknowledged']) await runner.send({ callId });
  await runner.send({ callId: 'extended', deadline: new Date(deadline + 5 * HOUR).toISOString() });
  for (const callId of ['c', 'extended']) await runner.acknowledge(callId);

  const journal = new Journal(new FolderShelf(folder));
  const entriesAt = async (time) => (
    await journal.prune(new Date(time)),
    readdirSync(folder).length
  );
  expect(await entriesAt(deadline)).toBe(3);
  expect(await entriesAt(deadline + 2 * HOUR)).toBe(2);
  expect(await entriesAt(deadline + 9000 * HOUR)).toBe(1);
  expect([...journal.unsettled]).toEqual(['unacknowledged']);
});
