import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { call, problem } from '../support/api';
import { examplesIn } from '../support/manual';
import { expectAnotherApi, openApi } from '../support/openapi';
import { ROOT, Throughline, run } from '../support/processes';
import { scratchFolder } from '../support/scratch';
import { Server } from '../support/server';

const PAGE = 'guides/add-a-feature.md';
const page = readFileSync(path.join(ROOT, 'docs', PAGE), 'utf8');

/** Gives the content of each file that the page has its reader write or change. */
function filesOfPage() {
  const blocks = examplesIn(PAGE, 'ts');
  const saved = [...page.matchAll(/Save this as `(.+?)`/g)].map(([, file], n) => [file, blocks[n]]);
  const [, changed] = /Add these two lines to `(.+?)`/.exec(page);
  const content = examplesIn(PAGE, 'diff').reduce(
    (text, diff) => text.replace(diff.replace(/^\+.*\n|^ /gm, ''), diff.replace(/^[+ ]/gm, '')),
    readFileSync(path.join(ROOT, changed), 'utf8'),
  );
  return Object.fromEntries([...saved, [changed, content]]);
}

/** Compiles only these files, against the declarations of the existing build. */
async function buildWith(files) {
  const clone = scratchFolder();
  for (const entry of ['dist', 'migrations', 'package.json', 'tsconfig.json'])
    cpSync(path.join(ROOT, entry), path.join(clone, entry), {
      recursive: true,
      filter: (file) => !file.endsWith('.map'),
    });
  symlinkSync(path.join(ROOT, 'node_modules'), path.join(clone, 'node_modules'));
  const config = {
    extends: './tsconfig.json',
    compilerOptions: { rootDirs: ['.', 'dist'], incremental: false, tsBuildInfoFile: null },
  };
  for (const [file, content] of Object.entries({
    ...files,
    'added.json': JSON.stringify(config),
  })) {
    mkdirSync(path.dirname(path.join(clone, file)), { recursive: true });
    writeFileSync(path.join(clone, file), content);
  }
  const compile = ['node_modules/typescript/bin/tsc', '-p', 'added.json'];
  const { stdout } = await promisify(execFile)(process.execPath, compile, { cwd: clone }).catch(
    (failure) => failure,
  );
  expect(stdout).toBe('');
  return path.join(clone, 'dist/apps/cli/src/main.js');
}

let server, root, earlier;

/** One build has what both pages add. It starts on a log that the unchanged build has written. */
beforeAll(async () => {
  const script = await buildWith({
    ...filesOfPage(),
    'projections/outcomes/projection.ts': examplesIn('guides/projections.md', 'ts').at(-1),
  });
  server = await Server.start();
  root = server.root;
  earlier = await root.openSession();
  await root.say(earlier, [call('none'), call('none')].join('\n'));
  await server.process.stop();

  expectAnotherApi();
  await new Throughline(['serve'], server.env, { script }).prints(/is running/);
  await server.ready();
});

it('takes up the projection that the manual adds in one file', async () => {
  const outcomes = () =>
    server.query('select outcome, calls from throughline.outcomes where session_id = $1', [
      earlier.id,
    ]);
  expect((await run(['projections', 'status'], server.env)).stdout).toMatch(/^outcomes +1 /m);
  expect(await outcomes()).toEqual([{ outcome: 'unavailable', calls: 2 }]);
  await root.expect(204, 'DELETE', `/v1/sessions/${earlier.id}`);
  await server.ready();
  expect(await outcomes()).toEqual([]);
});

it('serves the route that the manual adds, with its command and event, in four files', async () => {
  expect(Object.keys(filesOfPage())).toHaveLength(4);
  const { id: runId } = await root.say(await root.openSession(), 'Hello');

  const route = `/v1/runs/${runId}/rating`;
  for (const stars of [4, 4, 2])
    expect(await root.expect(200, 'PUT', route, { stars })).toEqual({ runId, stars });
  expect(await root.put(route, { stars: 6 })).toMatchObject(
    problem(400, 'invalid_request', /stars/),
  );
  const stranger = await server.newOwner();
  expect(await stranger.put(route, { stars: 1 })).toMatchObject(problem(404, 'not_found'));
  const { items } = await root.read('/v1/audit/events?type=rating.given');
  expect(items.map(({ data }) => data.stars)).toEqual([4, 2]);
  expect((await openApi(server.url)).document.components.schemas).toHaveProperty(
    'RatingGivenEvent',
  );
});
