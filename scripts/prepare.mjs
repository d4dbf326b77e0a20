// Installs and builds whatever is missing or out of date, so that `npm start` and `npm test` work
// in a fresh clone. It is plain JavaScript because it runs before the compiler is installed.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  readFileSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const compiler = 'node_modules/typescript/bin/tsc';
const bundler = 'node_modules/vite/bin/vite.js';
const files = ['apps', 'libs', 'projections']
  .flatMap((root) => readdirSync(root, { recursive: true }).map((file) => `${root}/${file}`))
  .filter((file) => !file.endsWith('.spec.ts') && statSync(file).isFile())
  .sort();
const ofConsole = files.filter((file) => /^apps\/console\b/.test(file));
const sources = files.filter((file) => file.endsWith('.ts') && !ofConsole.includes(file));

/** The stamp is written last, so a step that was killed half-way runs again. */
function unlessCurrent(stamp, inputs, step) {
  const hash = createHash('sha256');
  for (const file of inputs) hash.update(file).update(readFileSync(file));
  const fingerprint = hash.digest('hex');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === fingerprint) return;
  step();
  writeFileSync(stamp, fingerprint);
}

function run(announcement, command) {
  console.error(announcement);
  const { status } = spawnSync(command, { shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

unlessCurrent('node_modules/.installed', ['package-lock.json'], () => {
  const npmJustInstalled = ['ci', 'install'].includes(process.env.npm_command);
  if (npmJustInstalled && existsSync(compiler)) return;
  run('Installing dependencies…', 'npm ci --include=dev --ignore-scripts --no-audit');
});

unlessCurrent('dist/.built', ['package-lock.json', 'tsconfig.json', ...sources], () => {
  rmSync('dist', { recursive: true, force: true });
  run('Building…', `"${process.execPath}" ${compiler}`);
  chmodSync('dist/apps/cli/src/main.js', 0o755);
});

unlessCurrent('dist/.console-built', ofConsole, () => {
  run('Building the console…', `"${process.execPath}" ${bundler} build apps/console`);
});

const packer = 'scripts/client-package.mjs';
unlessCurrent('dist/.client-built', ['package.json', packer], () => {
  run('Packing the client…', `"${process.execPath}" ${packer}`);
});
