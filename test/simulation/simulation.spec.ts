import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { FAULTS } from './world/faults';

const ROOT = path.resolve(__dirname, '../..');
const SEEDS = 200;

/** This only ends a process that hangs. */
const PATIENCE_MS = 300_000;

/** Inlining costs the compiler more than it saves in a few seconds. */
const FLAGS = ['--min-semi-space-size=16', '--single-threaded-gc', '--no-turbo-inlining'];

/** The simulation replaces the clocks and the timers, so it needs a process of its own. */
function execute(command) {
  const [, ...args] = command.split(' ');
  const options = { cwd: ROOT, encoding: 'utf8', timeout: PATIENCE_MS };
  return spawnSync(process.execPath, [...FLAGS, ...args], options);
}

let campaign;
beforeAll(() => {
  const { stdout, stderr, error } = execute(
    `node test/simulation/simulate.cjs --seeds ${SEEDS} --json`,
  );
  // A seed that fails prints its trace, and the command that replays it.
  if (!stdout) throw error ?? new Error(stderr);
  campaign = JSON.parse(stdout);
}, PATIENCE_MS);

it('finds nothing wrong in hundreds of histories, in which every kind of fault strikes', () => {
  expect(campaign.seeds).toBe(SEEDS);
  expect(FAULTS.filter((kind) => !(campaign.faults[kind] > 0))).toEqual([]);
});

it('does real work meanwhile, and takes the paths that recover from faults', () => {
  const { work } = campaign;
  expect(work['calls succeeded']).toBeGreaterThan(SEEDS / 2);
  expect(work.effects).toBeGreaterThanOrEqual(work['calls succeeded']);
  const recoveries = ['takeovers', 'tool.stranded', 'calls uncertain', 'approval.voided', 'probes'];
  expect(recoveries.filter((name) => !(work[name] > 0))).toEqual([]);
});

it('gives a seed the same history when it runs again, and another seed another', () => {
  expect(campaign.replays.length).toBeGreaterThan(1);
  for (const { digests } of campaign.replays) expect(digests[1]).toBe(digests[0]);
  const distinct = new Set(campaign.replays.map(({ digests }) => digests[0]));
  expect(distinct.size).toBe(campaign.replays.length);
});

it.each([
  ['missing-epoch-check', 'write by a worker that lost its run'],
  ['send-before-intent', 'send or effect before its dispatch was stored'],
  ['skipped-grant-check', 'effect of a dispatch after a revocation'],
  ['skipped-recheck', 'send after a revocation'],
  ['missing-preconditions', 'dispatch after a revocation'],
])('finds the planted bug %s', (bug, finding) => {
  expect(campaign.bugs[bug]?.findings).toContain(finding);
});

it('replays a failure exactly in another process, by the command that it names', () => {
  const { command, digest } = campaign.bugs['missing-epoch-check'];
  const { status, stdout } = execute(command);
  expect(stdout).toContain(`failed. Its history has the digest ${digest}.`);
  expect(stdout).toContain(`Replay it with: ${command}`);
  expect(stdout).toMatch(/FAULT [^]* run\.claimed [^]*Found: write by a worker that lost its run/);
  expect(status).toBe(1);
});
