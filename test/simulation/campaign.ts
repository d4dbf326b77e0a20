import { PLANTED_BUGS, withBug } from './planted-bugs';
import { simulate } from './simulation';

/** The first seed and every fiftieth after it run twice, to show that they replay. */
const REPLAY_EVERY = 50;
const MOST_SEEDS_PER_BUG = 2000;

export const sumOf = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);

export const hasFailed = ({ findings }) => Object.keys(findings).length > 0;

export const hasDiverged = ({ digests: [first, second] }) => first !== second;

/** Simulates seed after seed until it has enough of both seeds and faults, or until one fails. */
export async function runCampaign(firstSeed, goal) {
  const totals = { seeds: 0, faults: {}, work: {}, replays: [] };
  while (totals.seeds < goal.seeds || sumOf(totals.faults) < goal.faults) {
    const run = await simulate(firstSeed + totals.seeds);
    if (hasFailed(run)) return { ...totals, failure: run };
    if (totals.seeds++ % REPLAY_EVERY === 0)
      totals.replays.push({ seed: run.seed, digests: [run.digest()] });
    for (const counts of ['faults', 'work'])
      for (const [name, count] of Object.entries(run[counts]))
        totals[counts][name] = (totals[counts][name] ?? 0) + count;
  }
  for (const { seed, digests } of totals.replays) digests.push((await simulate(seed)).digest());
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
