// Installs the package outside the checkout, as a user would, and has it do its main job:
//   npm run test:package           from an `npm pack` tarball
//   npm run test:package -- git    from this clone's git URL, at its last commit
import { equal, match } from 'node:assert/strict';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { Installation, ROOT } from './installation.mjs';

const project = new Installation();
const at = (name) => project.at(name);

async function doMainJob() {
  const [, url] = await project.start(['serve']).prints(/is running at (\S+)\n/);
  const page = await (await fetch(url)).text();
  const script = await fetch(new URL(/<script[^>]* src="([^"]+)"/.exec(page)[1], url));
  match(script.headers.get('content-type'), /javascript/);

  await project.start(['device', '--name', 'laptop', '--share', 'shared']).prints(/^Attached/m);
  const input = '/call device.laptop.write_file {"path": "hello.txt", "content": "Hello"}\ny\n';
  match(await project.run('throughline', ['chat'], { input }), /write_file succeeded/);
  equal(readFileSync(at('shared/hello.txt'), 'utf8'), 'Hello');
  return url;
}

/** The readers are loaded only when a file needs them, and one of them is native code. */
async function readFiles() {
  // Node 20 runs no TypeScript, and the builders are small.
  const builders = at('documents.cjs');
  const entryPoints = [path.join(ROOT, 'test/support/documents.ts')];
  await build({ entryPoints, outfile: builders, format: 'cjs', platform: 'node' });
  const { pdfWith, docxWith, photo } = await import(pathToFileURL(builders));
  writeFileSync(at('shared/a.pdf'), pdfWith('From a PDF'));
  writeFileSync(at('shared/a.docx'), await docxWith('From Word'));
  writeFileSync(at('shared/a.jpg'), await photo({ width: 8, height: 8 }));
  const input = ['a.pdf', 'a.docx', 'a.jpg']
    .map((name) => `/call device.laptop.read_file {"path": "${name}"}\n`)
    .join('');
  const output = await project.run('throughline', ['chat'], { input });
  match(output, /From a PDF[^]*From Word[^]*image\/jpeg/);
}

/** The expected error shows that the types are there, and are not `any`. */
async function importClient(url) {
  const use = `
    const client = new Client(process.argv[2]!, process.argv[3]);
    // @ts-expect-error
    const misuse = () => client.openSession({ mode: 'reckless' });
    void client.listSessions().then((all: Schemas['Session'][]) => console.log(all.length));`;
  for (const ending of ['mts', 'cts'])
    writeFileSync(
      at(`use.${ending}`),
      `import { Client, type Schemas } from 'throughline/client';${use}`,
    );
  const types = ['--types', 'node', '--typeRoots', path.join(ROOT, 'node_modules/@types')];
  const compiler = [
    path.join(ROOT, 'node_modules/typescript/bin/tsc'),
    '--strict',
    '--module',
    'nodenext',
  ];
  await project.run(process.execPath, [...compiler, ...types, 'use.mts', 'use.cts']);
  const token = readFileSync(at('data/owner.token'), 'utf8');
  for (const file of ['use.mjs', 'use.cjs'])
    equal(await project.run(process.execPath, [file, url, token]), '1\n');
}

/** Each file in `guides` follows one page of the manual, while the server and the laptop run. */
async function followGuides(url) {
  for (const file of readdirSync(new URL('guides', import.meta.url)).sort()) {
    const { default: follow } = await import(`./guides/${file}`);
    await follow(project, url);
  }
}

const [source = 'tarball'] = process.argv.slice(2);
try {
  match(source, /^(tarball|git)$/, 'The source is tarball or git.');
  await project.install(source);
  const url = await doMainJob();
  await importClient(url);
  await readFiles();
  await followGuides(url);
  console.log(
    `From ${source}: it serves its console, runs an approved call, reads files, has a typed client, and works as its guides say.`,
  );
} finally {
  await project.remove();
}
