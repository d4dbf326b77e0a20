// Holds the page's sample verifier and the product's own to the same verdicts.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { ExportFile, isTombstone, keyInPem, verifyFile } from '#libs/contracts/seals';
import { examplesIn } from '../support/manual';
import { ROOT } from '../support/processes';
import { scratchFile } from '../support/scratch';
import { SealedLog } from '../support/sealed-log';

const read = (file) => readFileSync(path.join(ROOT, file), 'utf8');
const REFERENCE = read('docs/reference/events.md');
const CATEGORIES = [...REFERENCE.matchAll(/^## `(\w+)-/gm)].map(([, category]) => category);
const ERASABLE = CATEGORIES.filter((it) => REFERENCE.includes(`\`${it}.deleted\``));
const PERMANENT = CATEGORIES.filter((it) => !ERASABLE.includes(it));
const [SAMPLE] = examplesIn('reference/export-format.md', 'js');
const [PHOTO, EMPTY, SECRET, ERASED] = [...'abcd'].map((digit) => digit.repeat(24));

function erase(log, stream, type = `${stream.split('-')[0]}.deleted`) {
  return log.add(stream, 'it.began').seal().add(stream, type).seal().truncate(stream);
}

function fullLog() {
  const log = new SealedLog().add('device-1', 'device.registered', { name: '\u2028é\ud800' });
  for (const category of [...ERASABLE, 'sky_writing']) erase(log, `${category}-1-a`);
  log.store(ERASED, 'gone').add(`artifact-${ERASED}`, 'artifact.deleted').pieces = [];
  log.store(PHOTO, 'twelve bytes').store(EMPTY, '');
  log.store(SECRET, 'xxxx', { holdsSecret: true, sha256: 'that of the decrypted bytes' });
  return log
    .add('device-1', 'device.revoked')
    .add('session-2', 'session.opened', {}, 'bob')
    .rotate();
}

const log = fullLog();
const { events, pieces } = log;
const only = (...streams) => events.filter((it) => ['seal-main', ...streams].includes(it.stream));

async function verdictsOn(content, pem = log.pem) {
  const file = scratchFile('export', content);
  const { report, artifacts } = await verifyFile(await ExportFile.open(file), {
    key: keyInPem(pem),
  });
  const args = [scratchFile('check.mjs', SAMPLE), file, scratchFile('key.pem', pem)];
  const { status, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  return {
    product: [...report.problems, ...artifacts.problems].join('\n'),
    sample: status === 0 ? '' : (/^AssertionError.*?: (.*)/m.exec(stderr)?.[1] ?? stderr),
  };
}

it('knows of each kind of stream whether it can be erased, as the page does', () => {
  expect(ERASABLE).toEqual(expect.arrayContaining(['session', 'memory', 'trail']));
  const canBeErased = (it) => isTombstone({ stream: `${it}-1`, type: `${it}.deleted` });
  expect(CATEGORIES.filter(canBeErased)).toEqual(ERASABLE);
  const inText = /never erased.*: (.*)/.exec(read('docs/reference/export-format.md'))[1];
  expect(inText.match(/(?<=`)\w+(?=`)/g)).toEqual(PERMANENT.toSorted());
  expect(/PERMANENT = `([^`]*)/.exec(SAMPLE)[1].split(/\s+/)).toEqual(PERMANENT.toSorted());
});

it.each([
  ['every kind of tombstone, a future one, and a rotated key', log.text()],
  ['artifacts', log.text({ pieces })],
  ['another layout of its lines', log.text({ pieces }).replaceAll('":', '": ')],
  [
    'a byte order mark, CRLF and blank lines',
    `\ufeff${log.text({ pieces })}`.replaceAll('\n', '\r\n\r\n'),
  ],
  ['gzip and no last line break', gzipSync(log.text({ pieces }).trimEnd())],
  [
    'one erased stream',
    log.text({ events: only('memory-1-a'), selection: log.select(['memory-1-a']) }),
  ],
  [
    'one principal',
    log.text({ events: only('session-2'), selection: log.select([], ['bob']), pieces: [] }),
  ],
])('accepts an export with %s', async (_, content) => {
  expect(await verdictsOn(content)).toEqual({ product: '', sample: '' });
});

it('accepts an export of the first release', async () => {
  const [content, pem] = ['jsonl', 'pem'].map((it) => read(`test/fixtures/export-0.1.${it}`));
  expect(await verdictsOn(content, pem)).toEqual({ product: '', sample: '' });
});

it.each([
  ['an event of another category', (it) => erase(it, 'skill-1', 'memory.deleted'), 'skill-1'],
  ['an event that is no tombstone', (it) => erase(it, 'skill-1', 'skill.part.deleted'), 'skill-1'],
  ['a tombstone in a permanent stream', (it) => erase(it, 'device-2'), 'device-2'],
  [
    'a tombstone without a seal',
    (it) =>
      it.add('skill-1', 'it.began').seal().add('skill-1', 'skill.deleted').truncate('skill-1'),
    'skill-1',
  ],
])('refuses a missing start behind %s', async (_, change, stream) => {
  const changed = change(new SealedLog());
  const named = expect.stringContaining(stream);
  expect(await verdictsOn(changed.text(), changed.pem)).toEqual({ product: named, sample: named });
});

const withEvents = (keeps) => log.text({ events: events.filter(keeps) });
const withPieces = (changed) => log.text({ pieces: changed });

it.each([
  ['an edited event', log.text().replace('device.revoked', 'device.renamed'), /device-1/],
  ['a stream without its end', withEvents((it) => it.type !== 'device.revoked'), /device-1/],
  ['a removed tombstone', withEvents((it) => it.stream !== 'sky_writing-1-a'), /sky_writing/],
  ['a removed seal', withEvents((it) => it !== only()[1]), /seal-main/],
  [
    'a forged selection',
    log.text({ events: only(), selection: new SealedLog().select([]) }),
    /selection/,
  ],
  [
    'a missing artifact',
    withPieces(pieces.filter((it) => it.artifact !== EMPTY)),
    RegExp(`${EMPTY}.* missing`),
  ],
  [
    'an altered artifact',
    withPieces(pieces.with(1, { ...pieces[1], base64: btoa('evil') })),
    RegExp(`${PHOTO}.* altered`),
  ],
  [
    'a repeated artifact',
    withPieces([...pieces, ...pieces.slice(0, 3)]),
    RegExp(`${PHOTO}.* (more than once|repeated)`),
  ],
  ['a repeated piece', withPieces(pieces.toSpliced(1, 0, pieces[1])), RegExp(PHOTO)],
  ['a missing piece', withPieces(pieces.toSpliced(1, 1)), RegExp(PHOTO)],
  [
    'a shortened secret',
    withPieces(pieces.with(-1, { ...pieces.at(-1), base64: btoa('x') })),
    RegExp(SECRET),
  ],
  [
    'erased bytes',
    withPieces([...pieces, { artifact: ERASED, offset: 0, base64: btoa('gone') }]),
    RegExp(`${ERASED}.* not list`),
  ],
])('refuses and names %s', async (_, content, problem) => {
  const named = expect.stringMatching(problem);
  expect(await verdictsOn(content)).toEqual({ product: named, sample: named });
});

it("refuses another deployment's key", async () => {
  const named = expect.stringContaining('signed with this key');
  expect(await verdictsOn(log.text(), new SealedLog().pem)).toEqual({
    product: named,
    sample: named,
  });
});

it('takes no path for the id of an artifact, also in a sealed log', async () => {
  const forged = new SealedLog().store('../owner.token', 'mine').seal();
  const { product } = await verdictsOn(forged.text({ pieces: forged.pieces }), forged.pem);
  expect(product).toMatch(/owner\.token, which its log does not list/);
});
