import { hash } from 'node:crypto';
import { KINDS, check, dispatchesAfterRevocation } from '../faults/storm/checker';
import { Cluster } from './cluster/cluster';
import { pickFounding } from './scenario/founding';
import { playScenario } from './scenario/scenario';
import { World } from './world/world';

/** These two judge the output of commands, which only the fault run executes. */
const NEEDING_COMMANDS = ['projections differ from a rebuild', 'audit does not verify'];
const CHECKED = KINDS.filter((kind) => !NEEDING_COMMANDS.includes(kind));

/** Simulates one seed, and returns what happened and what was wrong with it. */
export async function simulate(seed) {
  const world = new World(seed);
  const founding = await pickFounding(world.random);
  let cluster;
  const hasSettled = await world.play(() => {
    cluster = new Cluster(world);
    return playScenario(world, cluster, founding);
  });

  const { events } = cluster.database.log;
  const findings = check({ ...world.evidence, events }, CHECKED);
  const barred = cluster.checksAtomically ? dispatchesAfterRevocation(events) : [];
  if (barred.length > 0) findings['dispatch after a revocation'] = barred;
  if (!hasSettled && world.errors.length === 0)
    findings['work that never settles'] = cluster.present.where('runs');
  if (world.errors.length > 0) findings['unexpected error'] = world.errors;
  const { trace, evidence, scheduler, faults } = world;
  const digest = () => hash('sha256', JSON.stringify([trace, events, evidence, scheduler.steps]));
  return { seed, findings, trace, digest, faults: faults.struck, work: workIn(world, events) };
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
