import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { examplesIn } from '../support/manual';
import { ROOT, Throughline, run } from '../support/processes';
import { scratchFile } from '../support/scratch';
import { until } from '../support/until';

const EXPORT = path.join(ROOT, 'test/fixtures/export-0.1.jsonl');
const text = readFileSync(EXPORT, 'utf8');
const [, ...events] = text.trim().split('\n').map(JSON.parse);
const examples = examplesIn('guides/projections.md', 'ts');

const tryFile = (file, ...args) =>
  run([
    'projections',
    'try',
    file,
    ...(args.includes('--from') ? [] : ['--from', EXPORT]),
    ...args,
  ]);
const tryCode = (code, ...args) => tryFile(scratchFile('mine.ts', code), ...args);

const types = (body = '') => `import { Table } from 'throughline/projections';
export default {
  table: new Table('types', { id: 'text', count: 'integer' }),
  version: 1,
  changeFor(event) {
    ${body}
    return { group: event.type, apply: ([row]) => [{
      id: event.type,
      count: (row?.count ?? 0) + 1,
    }] };
  },
};`;
const total = ({ stdout }) => JSON.parse(stdout).reduce((sum, { count }) => sum + count, 0);

it("prints the rows of the manual's projections, and the events that made one", async () => {
  const { stdout, code } = await tryCode(examples[0]);
  const [, id] = /^id +sessionId +tool +outcome\n(\S+) +\w+ +\S+ +succeeded\n$/.exec(stdout);
  expect(code).toBe(0);
  expect((await tryCode(examples[0], '--row', id)).stdout).toMatch(
    /tool.proposed .*\n.*tool.settled +outcome: null → "succeeded"\n$/,
  );
  expect((await tryCode(examples[0], '--row', 'none')).stderr).toMatch(/No event made a row/);
  const ofClone = await tryCode(examples.at(-1), '--json');
  expect(JSON.parse(ofClone.stdout)).toMatchObject([{ outcome: 'succeeded', calls: 1 }]);
});

it('gives old events in their current version, and keeps console.log out of the rows', async () => {
  const logging =
    "if (event.type === 'device.revoked') console.log(event.schemaVersion, event.data.cascade);";
  const result = await tryCode(types(`${logging} process.stdout.write('.');`), '--json');
  expect([total(result), result.stderr]).toEqual([
    events.length,
    expect.stringMatching(/\.2 null/),
  ]);
});

it('warns of a name that a server would refuse', async () => {
  expect(await tryCode(types().replace("'types'", "'calls'"))).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/A built-in projection is named calls/),
  });
});

it('stops at a time', async () => {
  const { at } = events[20];
  const earlier = events.filter((it) => it.at <= at).length;
  expect(total(await tryCode(types(), '--json', '--until', at))).toBe(earlier);
  expect(earlier).toBeLessThan(events.length);
});

it('reads files that were compressed or saved on Windows, and says when an export is cut off', async () => {
  const onWindows = (it) => Buffer.from(`\ufeff${it.replaceAll('\n', '\r\n')}`, 'utf16le');
  const from = (content) => ['--json', '--from', scratchFile('log', content)];
  expect(total(await tryCode(onWindows(types()), ...from(gzipSync(onWindows(text)))))).toBe(39);
  const cut = await tryCode(types(), ...from(text.slice(0, -9)));
  expect([total(cut), cut.code]).toEqual([38, 1]);
  expect(cut.stderr).toMatch(/is damaged.*Line 40 is not an event/);
});

it('leaves out a session that was being erased during the export', async () => {
  const { stream } = events.find(({ type }) => type === 'tool.settled');
  const tombstone = { ...events.at(-1), stream, revision: 99, type: 'session.deleted' };
  const log = `${text.replace('"events":39', '"events":40')}${JSON.stringify(tombstone)}\n`;
  expect((await tryCode(examples[0], '--from', scratchFile('log', log))).stdout).toBe('No rows.\n');
});

it.each([
  ['bad syntax', types('const = 1;'), /mine.ts:6:11: Expected identifier/],
  ['a missing import', `import './gone';\n${types()}`, /mine.ts:1:8: Could not resolve ".\/gone"/],
  ['a throw at load', `${types()}\nnull.x;`, /mine.ts:13:\d+: Cannot read/],
  ['a throw in the fold', types('event.data.a.b;'), /mine.ts:6:\d+: .*0 of deployment-main/],
  [
    'a throw that nothing catches',
    types('[1].forEach(async (it) => it.a.b);'),
    /mine.ts:6:\d+: Cannot/,
  ],
  ['a bad value', types().replace('+ 1', '+ "1"'), /mine.ts:9:7: The integer column "count"/],
  ['a bad column', types().replace("'integer'", "'int'"), /mine.ts:3:43: The column "count"/],
  ['an endless loop', types('for (;;);'), /mine.ts:5:\d+: The code did not return/],
  [
    'no export',
    types().replace('export default', 'const it ='),
    /mine.ts: .*exports no projection/,
  ],
])('names the place of %s', async (_, code, message) => {
  expect(await tryCode(code)).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
});

it('shows what each save changes, also after a rename, a mistake and a change of an import', async () => {
  const code = `import { wanted } from './wanted';\n${types('if (!wanted(event)) return;')}`;
  const file = scratchFile('mine.ts', code);
  const imported = path.join(path.dirname(file), 'wanted.ts');
  const want = (pattern) => `export const wanted = (it) => ${pattern}.test(it.type);`;
  writeFileSync(imported, want(/^run.(queued|started)/));
  const watching = new Throughline(['projections', 'try', file, '--from', EXPORT, '--watch']);
  await watching.prints(/run.started +1/);

  writeFileSync(`${file}~`, code.replace('+ 1', '+ 2'));
  renameSync(`${file}~`, file);
  await watching.prints(/^~ run.started +count: 1 → 2$/m);
  writeFileSync(imported, 'export const wanted = (');
  await until(() => /wanted.ts:1:24: Unexpected end/.test(watching.stderr));
  writeFileSync(imported, want(/^run.(queued|completed)/));
  await watching.prints(/^\+ run.completed +count: 2\n- run.started /m);
  expect((await watching.stop('SIGINT')).code).toBe(0);
});
