import { PLANTED_BUGS, withBug } from './planted-bugs';
import { simulate } from './simulation';

/** The first seed and every hundredth after it run twice, to show that they replay. */
const REPLAY_EVERY = 100;
const MOST_SEEDS_PER_BUG = 150;

export const sumOf = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);

export const hasFailed = ({ findings }) => Object.keys(findings).length > 0;

/** Simulates seed after seed until it has enough of both seeds and faults, or until one fails. */
export async function runCampaign(firstSeed, goal) {
  const totals = { seeds: 0, faults: {}, work: {}, digests: {} };
  while (totals.seeds < goal.seeds || sumOf(totals.faults) < goal.faults) {
    const run = await simulate(firstSeed + totals.seeds);
    if (hasFailed(run)) return { ...totals, failure: run };
    if (totals.seeds++ % REPLAY_EVERY === 0) totals.digests[run.seed] = run.digest();
    for (const counts of ['faults', 'work'])
      for (const [name, count] of Object.entries(run[counts]))
        totals[counts][name] = (totals[counts][name] ?? 0) + count;
  }
  for (const [seed, digest] of Object.entries(totals.digests)) {
    const run = await simulate(Number(seed));
    if (run.digest() !== digest)
      return { ...totals, failure: { ...run, findings: { 'another history before': [digest] } } };
  }
  return totals;
}

/** Plants the bug, and returns the first run that shows it, if any does. */
export function searchFor(bug, firstSeed) {
  return withBug(bug, async () => {
    for (let seed = firstSeed; seed < firstSeed + MOST_SEEDS_PER_BUG; seed += 1) {
      const run = await simulate(seed);
      if (PLANTED_BUGS[bug].finding in run.findings) return run;
    }
    return undefined;
  });
}
