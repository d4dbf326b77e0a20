import { readFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { envelopeHash } from '#libs/platform/json';
import { DeploymentKey } from '#libs/settings';
import { scratchFile } from '../../../test/support/scratch';
import { ExportFile, envelopeIn } from './export-file';
import { SEAL_STREAM, publicKeyNameOf, privateKeyFrom, signatureFor } from './seal';
import { signSelection } from './selection';
import { verifyFile } from './verify-file';

/** A real server wrote it. It has an erased session and a rotation, and it ends with a seal. */
const LOG = readFileSync(
  path.join(__dirname, '../../../test/fixtures/log-0.1-sealed.jsonl'),
  'utf8',
)
  .trimEnd()
  .split('\n')
  .map((line) => JSON.parse(line));
const keptSeals = [LOG.at(-1)];
const key = LOG.find(({ stream }) => stream === SEAL_STREAM).data.key;

/** With a header that fits, as a forger would write it. */
async function check(events, trust = { key }, selection = null) {
  const header = {
    format: 'throughline-export',
    version: 1,
    exportedAt: '',
    selection,
    events: events.length,
    last: null,
  };
  const file = scratchFile(
    'export',
    [header, ...events].map((it) => JSON.stringify(it)).join('\n'),
  );
  return (await verifyFile(await ExportFile.open(file), trust)).report;
}

/** Numbers and links a stream anew, so that it is consistent in itself. */
function rechained(events, stream, amend = (event) => event) {
  let tip;
  return events.map((event) => {
    if (event.stream !== stream) return event;
    const linked = amend(
      tip ? { ...event, revision: tip.revision + 1, prevHash: tip.hash } : event,
    );
    return (tip = { ...linked, hash: envelopeHash(linked) });
  });
}

function pathsIn(value) {
  if (typeof value !== 'object' || value === null) return [[]];
  return Object.entries(value).flatMap(([name, inner]) =>
    pathsIn(inner).map((rest) => [name, ...rest]),
  );
}

const otherIn = (events, n, pick) => {
  const others = [...events.keys()].filter(
    (it) => it !== n && events[it].stream === events[n].stream,
  );
  return others[pick % others.length];
};

const CHANGES = {
  edit(events, n, pick) {
    const event = structuredClone(events[n]);
    const paths = pathsIn(event).filter(
      ([field]) => !['position', 'hash', 'stream', 'revision', 'prevHash'].includes(field),
    );
    const steps = paths[pick % paths.length];
    const holder = steps.slice(0, -1).reduce((it, step) => it[step], event);
    const value = holder[steps.at(-1)];
    holder[steps.at(-1)] = typeof value === 'number' ? value + 1 : `${value}x`;
    return events.with(n, event);
  },
  addField: (events, n) => events.with(n, { ...events[n], note: 1 }),
  remove: (events, n) => events.toSpliced(n, 1),
  insert: (events, n) => events.toSpliced(n, 0, { ...events[n], id: 'forged' }),
  swap(events, n, pick) {
    const other = otherIn(events, n, pick);
    fc.pre(other !== undefined);
    return events.with(n, events[other]).with(other, events[n]);
  },
  cutTail: (events, n) => events.filter((it, m) => m < n || it.stream !== events[n].stream),
  cutStart: (events, n) => events.filter((it, m) => m > n || it.stream !== events[n].stream),
  removeStream: (events, n) => events.filter(({ stream }) => stream !== events[n].stream),
};

it('finds nothing wrong with the log as it is', async () => {
  expect(await check(LOG, { key, keptSeals })).toMatchObject({
    problems: [],
    events: LOG.length,
    unsealed: 0,
    erased: 1,
  });
});

it('catches every change to what seals cover, and names its stream, also when the chain is recomputed', async () => {
  const tried = new Set();
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...Object.keys(CHANGES)),
      fc.nat(LOG.length - 1),
      fc.nat(),
      fc.boolean(),
      async (change, n, pick, recomputes) => {
        const { stream } = LOG[n];
        const changed = CHANGES[change](LOG, n, pick);
        // Seals that are cut off at the end are a rollback, which only a kept seal can expose.
        const trust = stream === SEAL_STREAM ? { key, keptSeals } : { key };
        const { problems } = await check(recomputes ? rechained(changed, stream) : changed, trust);
        expect(problems.join('\n')).toContain(`${stream}, revision `);
        tried.add(`${change} ${recomputes}`);
      },
    ),
    { numRuns: 200 },
  );
  expect(tried.size).toBe(2 * Object.keys(CHANGES).length);
});

it("takes no forger's key, be it for all seals or from some seal on", async () => {
  const forger = privateKeyFrom('ab'.repeat(32));
  for (const from of [0, 1]) {
    const forged = rechained(LOG, SEAL_STREAM, (seal) => {
      if (seal.revision < from) return seal;
      const data = { ...seal.data, key: publicKeyNameOf(forger), nextKey: publicKeyNameOf(forger) };
      return { ...seal, data: { ...data, signature: signatureFor({ ...seal, data }, forger) } };
    });
    expect((await check(forged)).problems).toEqual([
      expect.stringMatching(/signed with (this|another) key/),
    ]);
  }
});

it('accepts a missing start only behind a sealed tombstone', async () => {
  const tombstone = LOG.find(({ type }) => type === 'session.deleted');
  const { stream, revision } = LOG.findLast(({ type }) => type === 'run.completed');
  const planted = { ...tombstone, stream, revision: revision + 1 };
  const events = [
    ...LOG.filter((it) => it.stream !== stream),
    { ...planted, hash: envelopeHash(planted) },
  ];
  expect((await check(events)).problems).toEqual([
    expect.stringContaining(`${stream}, revision ${revision + 1}, is a tombstone without a seal`),
  ]);
});

it("misses a stream in a principal's export", async () => {
  const { principalId, stream } = LOG.find(({ type }) => type === 'device.registered');
  const seed = new DeploymentKey('the deployment key of the fixture log').keyedHash(
    'seal',
    `${principalId}\n0`,
  );
  const selection = signSelection({ streams: [], principals: [principalId] }, privateKeyFrom(seed));
  const part = LOG.filter((it) => it.principalId === principalId || it.stream === SEAL_STREAM);
  expect((await check(part, { key }, selection)).problems).toEqual([]);
  expect(
    (
      await check(
        part.filter((it) => it.stream !== stream),
        { key },
        selection,
      )
    ).problems,
  ).toEqual([expect.stringContaining(stream)]);
});

it('takes no selection that the core did not sign, by which a stream could be explained away', async () => {
  const { stream } = LOG.find(({ type }) => type === 'device.registered');
  const rest = LOG.filter((it) => it.stream !== stream);
  const forged = signSelection(
    { streams: rest.map((it) => it.stream), principals: [] },
    privateKeyFrom('ab'.repeat(32)),
  );
  for (const selection of [forged, { ...forged, key }])
    expect((await check(rest, { key }, selection)).problems).toEqual([
      expect.stringContaining('selection'),
    ]);
});

it('takes an event in any layout, but none with a second member of one name', () => {
  const approval = LOG.find(({ type }) => type === 'approval.resolved');
  const spaced = JSON.stringify({ ...approval, note: 'a\\":' }, null, 1).replaceAll('\n', '');
  expect(envelopeIn(spaced)).toMatchObject(approval);
  expect(envelopeIn(spaced.replace('"status"', '"status": "denied", "status"'))).toBeUndefined();
});

it('names the depth of a line that is nested too deeply', async () => {
  const deep = JSON.parse('['.repeat(129) + ']'.repeat(129));
  expect((await check([deep, ...LOG])).problems[0]).toMatch(/^Line \d+, .*depth limit of 128/);
  await expect(ExportFile.open(scratchFile('export', '['.repeat(1_000_000)))).rejects.toThrow(
    /first line .*depth limit of 128/,
  );
});
