import { hash } from 'node:crypto';
import { KINDS, check } from '../faults/storm/checker';
import { Cluster } from './cluster/cluster';
import { playScenario } from './scenario/scenario';
import { enter } from './world/globals';
import { World } from './world/world';

const { setImmediate: nextTurnOfRealLoop } = globalThis;

/** This outlasts the storm, and a deadline that was set by a clock that ran minutes ahead. */
const LONGEST_RUN_MS = 300_000;
const MOST_STEPS = 500_000;

/** These two judge the output of commands, which only the fault run executes. */
const NEEDING_COMMANDS = ['projections differ from a rebuild', 'audit does not verify'];
const CHECKED = KINDS.filter((kind) => !NEEDING_COMMANDS.includes(kind));

/** Simulates one seed, and returns what happened and what was wrong with it. */
export async function simulate(seed) {
  const world = new World(seed);
  enter(world);
  const cluster = new Cluster(world);
  const hasSettled = await play(world, cluster);

  const { events } = cluster.database.log;
  const findings = check({ ...world.evidence, events }, CHECKED);
  if (!hasSettled && world.errors.length === 0)
    findings['work that never settles'] = cluster.present.where('runs');
  if (world.errors.length > 0) findings['unexpected error'] = world.errors;
  const { trace, evidence, scheduler, faults } = world;
  const digest = () => hash('sha256', JSON.stringify([trace, events, evidence, scheduler.steps]));
  return { seed, findings, trace, digest, faults: faults.struck, work: workIn(world, events) };
}

async function play(world, cluster) {
  const { scheduler, outside, errors } = world;
  let hasSettled = false;
  outside.after(0, () => playScenario(world, cluster).then(() => (hasSettled = true), world.fail));
  const isInTime = () => scheduler.now < LONGEST_RUN_MS && scheduler.steps < MOST_STEPS;
  const onRejection = (error) => world.fail(error);
  process.on('unhandledRejection', onRejection);
  await scheduler.runWhile(() => !hasSettled && errors.length === 0 && isInTime(), world.fail);
  // Node reports unhandled rejections only when its own loop turns.
  await new Promise((resolve) => nextTurnOfRealLoop(resolve));
  process.off('unhandledRejection', onRejection);
  return hasSettled;
}

function workIn({ scheduler, evidence }, events) {
  const work = {
    steps: scheduler.steps,
    seconds: Math.round(scheduler.now / 1000),
    events: events.length,
    effects: evidence.effects.length,
    probes: evidence.probes.length,
  };
  const count = (name) => (work[name] = (work[name] ?? 0) + 1);
  const running = new Set();
  for (const { type, data } of events) {
    if (type === 'tool.settled') count(`calls ${data.outcome}`);
    if (type === 'tool.stranded' || type === 'approval.voided') count(type);
    if (type === 'run.claimed' && running.has(data.runId)) count('takeovers');
    if (type === 'run.started' || type === 'run.claimed') running.add(data.runId);
    if (type === 'run.suspended' || type === 'run.released') running.delete(data.runId);
  }
  return work;
}
