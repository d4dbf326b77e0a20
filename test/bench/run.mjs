// Runs each row beside its peer, in turns, and prints medians and ratios. docs/reference/performance.md has the method.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import { Rig } from './rig.mjs';

const RATIOS = ['append', 'rebuild', 'delivery', 'turn', 'turnDbos', 'gateway', 'history'];
const FIGURES = [
  'statements',
  'ceilings',
  'connections',
  'idle',
  'waiting',
  'lists',
  'filter',
  'search',
  'questions',
  'watch',
];
const ROWS = [...RATIOS, ...FIGURES, 'eventstoredb'];

const program = new Command('npm run bench --')
  .argument('[rows...]', `some of ${ROWS.join(', ')}`)
  .option('--quick', 'shorter rounds, and only the rows that have a peer')
  .option('--json <file>', 'write {ratios, figures}; each ratio is better when it is higher')
  .parse();
const { quick = false, json } = program.opts();
const stranger = program.args.find((row) => !ROWS.includes(row));
if (stranger) program.error(`There is no row ${stranger}. The rows are ${ROWS.join(', ')}.`);
if (program.args.includes('eventstoredb') && !process.env.EVENTSTORE_URL)
  program.error('The row eventstoredb needs EVENTSTORE_URL.');
const usual = quick
  ? RATIOS
  : ROWS.filter((it) => it !== 'eventstoredb' || process.env.EVENTSTORE_URL);

function installPeers() {
  const at = (name) => fileURLToPath(new URL(`peers/${name}`, import.meta.url));
  const [wanted, stamp] = [
    readFileSync(at('package-lock.json'), 'utf8'),
    at('node_modules/.installed'),
  ];
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return;
  console.log('Installing the peers…');
  const options = { cwd: at('.'), stdio: 'inherit', shell: process.platform === 'win32' };
  execFileSync('npm', ['ci', '--no-audit', '--ignore-scripts'], options);
  writeFileSync(stamp, wanted);
}

const shown = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });

installPeers();
const rig = await Rig.open({ quick });
const results = { ratios: {}, figures: {} };
try {
  console.log(await rig.describe());
  for (const row of program.args.length > 0 ? program.args : usual) {
    const file = row.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
    const { default: measure } = await import(`./rows/${file}.mjs`);
    const { ratio, otherRatios = {}, figures } = await rig.scope(() => measure(rig));
    if (ratio) results.ratios[row] = ratio;
    Object.assign(results.ratios, otherRatios);
    results.figures[row] = figures;
    console.log(`\n${row}${ratio ? `: ${shown(ratio)}×` : ''}`);
    for (const [label, value] of Object.entries(figures))
      console.log(`${shown(value).padStart(10)}  ${label}`);
    for (const [name, value] of Object.entries(otherRatios))
      console.log(`${name}: ${shown(value)}×`);
  }
  if (json) writeFileSync(json, `${JSON.stringify(results, null, 2)}\n`);
} finally {
  await rig.close();
}
