import { deepEqual, equal, match, ok } from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { transform } from 'esbuild';
import { ROOT } from '../installation.mjs';

const PAGE = 'guides/projections.md';
const FILE = 'projections/tool-calls.ts';

export default async function followProjectionsGuide(project) {
  const [projection, test] = project.examplesIn(PAGE, 'ts');
  const [trying, serving, showing] = project.examplesIn(PAGE, 'sh');
  const shell = (script, env) => project.run('sh', ['-ec', script], { env });
  mkdirSync(project.at('projections'));
  writeFileSync(project.at(FILE), projection);
  writeFileSync(project.at('projections/tool-calls.test.ts'), test);

  const exporting = (script) => script.replaceAll('log.jsonl', 'projections.jsonl');
  match(await shell(exporting(trying)), /device\.laptop\.write_file +succeeded/);
  const tryIt = ['projections', 'try', FILE, '--from', 'projections.jsonl'];
  const rows = JSON.parse(await project.run('throughline', [...tryIt, '--json']));
  const { id } = rows.find(({ tool }) => tool.endsWith('write_file'));
  match(
    await project.run('throughline', [...tryIt, '--row', id]),
    /tool\.proposed[^]*tool\.settled +outcome: null → "succeeded"/,
  );

  const watching = project.start([...tryIt, '--watch']);
  await watching.prints(/Watching/);
  writeFileSync(project.at(FILE), projection.replace('data.outcome', 'data.outcome.toUpperCase()'));
  await watching.prints(/outcome: "succeeded" → "SUCCEEDED"/);
  await watching.stop();
  writeFileSync(project.at(FILE), projection);

  await checkTypes(project);
  await runTest(project, { 'tool-calls': projection, 'tool-calls.test': test });

  // The other guides need the first server, so a copy of its log gets a server of its own.
  const [, folder] = /^THROUGHLINE_PROJECTIONS=(\S+) throughline serve$/m.exec(serving);
  const env = { THROUGHLINE_DATA_DIR: project.at('projections-data') };
  await project.run('throughline', ['audit', 'import', 'projections.jsonl'], { env });
  const server = project.start(['serve'], { env: { ...env, THROUGHLINE_PROJECTIONS: folder } });
  await server.prints(/is running/);
  match(await shell(showing, env), /^tool_calls +1 [^]*write_file +succeeded/m);
  const show = ['projections', 'show', 'tool_calls', '--json'];
  deepEqual(JSON.parse(await project.run('throughline', show, { env })), rows);
  await server.stop();
}

/** The expected errors show that the events are typed, and are not `any`. */
async function checkTypes(project) {
  writeFileSync(
    project.at('projections/_types.ts'),
    `import type { EventOfType } from 'throughline/projections';
     // @ts-expect-error
     export const misspelt = (event: EventOfType<'memory.stored'>) => event.data.txt;
     // @ts-expect-error
     export type Unknown = EventOfType<'memory.mislaid'>;
     export const kept = (event: EventOfType<'device.revoked'>) => event.data.cascade?.keep;`,
  );
  await project.run(process.execPath, [
    path.join(ROOT, 'node_modules/typescript/bin/tsc'),
    ...['--strict', '--noEmit', '--allowImportingTsExtensions', '--module', 'nodenext'],
    ...['--types', 'node', '--typeRoots', path.join(ROOT, 'node_modules/@types')],
    ...['projections/tool-calls.test.ts', 'projections/_types.ts'],
  ]);
}

/** Node 20 runs no TypeScript, so the types are stripped here as a later Node strips them. */
async function runTest(project, sources) {
  mkdirSync(project.at('stripped'));
  for (const [name, source] of Object.entries(sources)) {
    const { code } = await transform(source, { loader: 'ts' });
    writeFileSync(project.at(`stripped/${name}.mjs`), code.replace('.ts"', '.mjs"'));
  }
  writeFileSync(
    project.at('stripped/list.cjs'),
    "process.on('exit', () => require('fs').writeFileSync('loaded', Object.keys(require.cache).join()));",
  );
  const args = ['--test-reporter=tap', '-r', './stripped/list.cjs', 'stripped/tool-calls.test.mjs'];
  match(await project.run(process.execPath, args), /^# pass 2$/m);
  const loaded = readFileSync(project.at('loaded'), 'utf8');
  ok(loaded.includes('projection-kit'));
  equal(/node_modules\/(@nestjs|pg|esbuild)\//.exec(loaded), null);
}
