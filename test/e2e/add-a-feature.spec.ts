import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { problem } from '../support/api';
import { examplesIn } from '../support/manual';
import { expectAnotherApi, openApi } from '../support/openapi';
import { freePort } from '../support/ports';
import { createDatabase } from '../support/postgres';
import { ROOT, Throughline } from '../support/processes';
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
    cpSync(path.join(ROOT, entry), path.join(clone, entry), { recursive: true });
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

it('serves the route that the manual adds, with its command and event, in four files', async () => {
  expectAnotherApi();
  const files = filesOfPage();
  expect(Object.keys(files)).toHaveLength(4);
  const env = {
    THROUGHLINE_DATA_DIR: scratchFolder(),
    THROUGHLINE_PORT: String(await freePort()),
    DATABASE_URL: await createDatabase(),
  };
  await new Throughline(['serve'], env, { script: await buildWith(files) }).prints(/is running/);
  const server = new Server(env, 'all');
  const { root } = server;
  const run = await root.say(await root.openSession(), 'Hello');

  const route = `/v1/runs/${run.id}/rating`;
  for (const stars of [4, 4, 2])
    expect(await root.expect(200, 'PUT', route, { stars })).toEqual({ runId: run.id, stars });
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
