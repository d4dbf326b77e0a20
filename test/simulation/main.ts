import { parseArgs } from 'node:util';
import { hasDiverged, hasFailed, runCampaign, searchFor } from './campaign';
import { PLANTED_BUGS, withBug } from './planted-bugs';
import { describeRun, describeTotals, replayCommand } from './report';
import { simulate } from './simulation';
import { FAULTS } from './world/faults';

const { values: options } = parseArgs({
  options: {
    // A campaign goes on until it has reached both numbers, and then searches for the planted bugs.
    seeds: { type: 'string', default: '200' },
    faults: { type: 'string', default: '0' },
    json: { type: 'boolean' },
    // A replay prints the trace of one seed, with a planted bug if one is named.
    replay: { type: 'string' },
    bug: { type: 'string' },
  },
});

function wholeNumber(name, text) {
  if (!/^\d+$/.test(text)) throw new Error(`${name} must be a whole number, not "${text}".`);
  return Number(text);
}

async function replay(seed, bug) {
  const run = await (bug ? withBug(bug, () => simulate(seed)) : simulate(seed));
  console.log(describeRun(run, bug));
  return !hasFailed(run);
}

async function campaign(firstSeed, goal) {
  const { failure, ...totals } = await runCampaign(firstSeed, goal);
  if (failure) {
    console.error(describeRun(failure));
    return false;
  }
  for (const kind of FAULTS) totals.faults[kind] ??= 0;
  totals.bugs = {};
  for (const bug of Object.keys(PLANTED_BUGS)) {
    const run = await searchFor(bug, firstSeed);
    totals.bugs[bug] = run && {
      command: replayCommand(run.seed, bug),
      findings: Object.keys(run.findings),
      digest: run.digest(),
    };
  }
  console.log(options.json ? JSON.stringify(totals) : describeTotals(totals));
  const { faults, bugs, work, replays } = totals;
  const isThorough = [work.effects, ...Object.values(faults), ...Object.values(bugs)].every(
    Boolean,
  );
  return isThorough && !replays.some(hasDiverged);
}

const passing = options.replay
  ? replay(wholeNumber('--replay', options.replay), options.bug)
  : campaign(wholeNumber('TEST_SEED', process.env.TEST_SEED ?? '1'), {
      seeds: wholeNumber('--seeds', options.seeds),
      faults: wholeNumber('--faults', options.faults),
    });
void passing.then((hasPassed) => (process.exitCode = hasPassed ? 0 : 1));
