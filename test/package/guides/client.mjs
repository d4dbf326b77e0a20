import { deepEqual, equal, match, ok } from 'node:assert/strict';
import { mkdtempSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { build } from 'esbuild';
import { ROOT } from '../installation.mjs';

const PAGE = 'guides/write-a-client.md';
const MAX_MEGABYTES = 15;

/** The client's project is a folder apart, from which nothing of the server can be imported. */
export default async function followClientGuide(project, url) {
  const cwd = mkdtempSync(path.join(tmpdir(), 'throughline-own-client-'));
  try {
    writeFileSync(path.join(cwd, 'package.json'), '{"private": true}');
    writeFileSync(path.join(cwd, 'write.mjs'), project.examplesIn(PAGE, 'js')[0]);
    const [getToken, install, start] = project.examplesIn(PAGE, 'sh');
    const script = `${getToken}export THROUGHLINE_URL="$1"\n${install}echo y | ${start}`;
    const env = { npm_config_audit: 'false', npm_config_prefer_offline: 'true' };
    const output = await project.run('sh', ['-ec', script, 'sh', url], { cwd, env });
    match(output, /Run device.laptop.write_file .*outcome is succeeded\.\nThe run is COMPLETED/);
    equal(readFileSync(project.at('shared/greeting.txt'), 'utf8'), 'Hello from my client');

    checkSize(cwd);
    await lendTool(project, cwd, url);
    await checkTypes(project, cwd);
    await bundleForBrowsers(project, cwd);
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

function checkSize(cwd) {
  const files = readdirSync(path.join(cwd, 'node_modules'), { recursive: true });
  const bytes = files.map((file) => statSync(path.join(cwd, 'node_modules', file)).size);
  const megabytes = bytes.reduce((sum, size) => sum + size) / 1e6;
  console.log(`The client alone installs ${megabytes.toFixed(1)} MB.`);
  ok(megabytes < MAX_MEGABYTES);
}

/** Lending a tool is the part of the client that needs its other dependencies. */
async function lendTool(project, cwd, url) {
  const script = `
    const { Client, serveDevice } = require('throughline-client');
    const [url, token] = process.argv.slice(1);
    const [client, done] = [new Client(url, token), new AbortController()];
    const tool = { name: 'time', effect: 'read', run: () => 'noon' };
    async function onAttached() {
      const { id } = await client.openSession({ agent: 'direct' });
      await client.submitMessage(id, '/call device.clock.time {}');
      for await (const { type, data } of client.followSession(id))
        if (type === 'tool.settled') return console.log(data.output), done.abort();
    }
    serveDevice(client, [tool], { signal: done.signal, onAttached, journal: 'journal' });`;
  const { token } = JSON.parse(
    await project.run('throughline', ['devices', 'add', 'clock', '--json']),
  );
  equal(await project.run(process.execPath, ['-e', script, url, token], { cwd }), 'noon\n');
}

/** The expected errors show that the types are there, and are not `any`. Node's own are absent. */
async function checkTypes(project, cwd) {
  const code = `
    import { Client, Narration } from 'throughline-client';
    const client = new Client('http://127.0.0.1');
    // @ts-expect-error
    void client.listRuns({ status: 'BORED' });
    for await (const item of client.followSession('id')) {
      new Narration('id').tell(item);
      if (item.type !== 'approval.requested') continue;
      item.data.approvalId.trim();
      // @ts-expect-error
      item.data.outcome;
    }`;
  writeFileSync(path.join(cwd, 'use.mts'), code);
  const compiler = [path.join(ROOT, 'node_modules/typescript/bin/tsc'), '--strict', '--noEmit'];
  const options = ['--module', 'nodenext', '--target', 'es2023', 'use.mts'];
  await project.run(process.execPath, [...compiler, ...options], { cwd });
}

/** Bundling for a browser fails on any module of Node. */
async function bundleForBrowsers(project, cwd) {
  const stdin = { contents: `export * from 'throughline-client';`, resolveDir: cwd };
  const options = { bundle: true, platform: 'browser', format: 'esm', write: false };
  const { metafile } = await build({ stdin, metafile: true, ...options });
  const inServer = `Object.keys(require('throughline/client')).sort().join()`;
  const expected = await project.run(process.execPath, ['-p', inServer]);
  deepEqual(Object.values(metafile.outputs)[0].exports.sort(), expected.trim().split(','));
}
