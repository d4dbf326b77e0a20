// Packs the client without the server, as dist/client/throughline-client.tgz. The code is bundled
// from the source of `throughline/client`, and the types are the declarations that the build made.
import { execSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { isBuiltin } from 'node:module';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const NAME = 'throughline-client';
const TARGET = 'dist/client';
const ENTRIES = { node: 'libs/device/for-node', browser: 'libs/client/for-browsers' };

const server = JSON.parse(readFileSync('package.json', 'utf8'));
const folder = mkdtempSync(path.join(tmpdir(), `${NAME}-`));
const imported = new Set();

/** A library's index also exports what only the server needs. This lets the bundler leave that out. */
const onlyWhatIsUsed = {
  name: 'only-what-is-used',
  setup(bundler) {
    bundler.onResolve({ filter: /^[.#]/ }, async ({ path: name, pluginData, kind, resolveDir }) => {
      if (pluginData) return undefined;
      const found = await bundler.resolve(name, { kind, resolveDir, pluginData: true });
      return { ...found, sideEffects: false };
    });
  },
};

async function bundle(platform, format, file) {
  const { metafile } = await build({
    entryPoints: [`./${ENTRIES[platform]}.ts`],
    outfile: path.join(folder, file),
    platform,
    format,
    target: 'es2023',
    bundle: true,
    // Node prints an error under the name of its class, which bundling would otherwise change.
    keepNames: true,
    packages: 'external',
    conditions: ['throughline-source'],
    plugins: [onlyWhatIsUsed],
    metafile: true,
  });
  for (const { imports } of Object.values(metafile.outputs))
    for (const { path: name } of imports) imported.add(name);
}

/** Copies a module's declarations, and all that they refer to. */
function copyTypes(module) {
  const file = [`${module}.d.ts`, `${module}/index.d.ts`].find((it) => existsSync(`dist/${it}`));
  const copy = path.join(folder, 'types', file);
  if (existsSync(copy)) return;
  cpSync(`dist/${file}`, copy);
  for (const [, name] of readFileSync(copy, 'utf8').matchAll(/(?:from |import\()['"](.+?)['"]/g)) {
    if (name.startsWith('#')) copyTypes(name.slice(1));
    else if (name.startsWith('.')) copyTypes(path.join(path.dirname(file), name));
    else imported.add(name);
  }
}

function manifest() {
  const { version, license, engines, dependencies } = server;
  const packages = [...imported]
    .filter((name) => !isBuiltin(name))
    .map((name) => /^(@.+?\/)?[^/]+/.exec(name)[0]);
  const entry = (platform, file) => ({
    types: `./types/${ENTRIES[platform]}.d.ts`,
    default: `./${file}`,
  });
  return {
    name: NAME,
    version,
    description: 'The client of Throughline, for Node and browsers.',
    license,
    engines,
    exports: { '.': { browser: entry('browser', 'browser.mjs'), ...entry('node', 'node.js') } },
    imports: { '#libs/*': './types/libs/*/index.d.ts' },
    dependencies: Object.fromEntries(packages.sort().map((name) => [name, dependencies[name]])),
  };
}

try {
  await bundle('node', 'cjs', 'node.js');
  await bundle('browser', 'esm', 'browser.mjs');
  Object.values(ENTRIES).forEach(copyTypes);
  cpSync('LICENSE', path.join(folder, 'LICENSE'));
  writeFileSync(path.join(folder, 'package.json'), JSON.stringify(manifest(), null, 2));

  // This may run within `npm pack` of the server, whose flags would otherwise be inherited.
  execSync('npm pack --dry-run=false --pack-destination .', { cwd: folder, stdio: 'pipe' });
  mkdirSync(TARGET, { recursive: true });
  cpSync(path.join(folder, `${NAME}-${server.version}.tgz`), `${TARGET}/${NAME}.tgz`);
} finally {
  rmSync(folder, { recursive: true });
}
