import { atMost, pause } from '#libs/platform/concurrency';
import { Conversation } from './conversation';
import { ProcessFaults } from './process-faults';
import { Revocations } from './revocations';

const LONGEST_STORM_MS = 15_000;

/** Each list gives the turns of conversations that go on side by side. Small runs are cheap. */
const WORKLOADS = [[1], [1], [1], [1], [1], [1], [2], [1, 1], [1, 2]];

/** Conversations go on while faults strike. Resolves once all is quiet again after that. */
export async function playScenario(world, cluster, { events, household }) {
  await cluster.start(events);
  await Promise.all([cluster.attach(household.executor), cluster.attach(household.spare)]);

  const revocations = new Revocations(world, cluster, household);
  new ProcessFaults(world, cluster);
  const turns = world.random.pick(WORKLOADS);
  const conversations = turns.map((_, n) => new Conversation(world, cluster, household, 'ab'[n]));
  world.note('the faults begin');
  world.faults.begin();
  const talking = Promise.all(conversations.map((it, n) => it.hold(turns[n])));
  await atMost(LONGEST_STORM_MS, talking);
  world.faults.end();
  world.note('the quiet begins');

  await talking;
  const isQuiet = () =>
    world.faults.lasting === 0 &&
    !revocations.isUnderWay &&
    cluster.nodes.every(({ id, requests }) => id && requests === 0) &&
    cluster.present.where('runs').length === 0 &&
    conversations.every(({ follower }) => follower.hasCaughtUp);
  do await pause(100);
  while (!isQuiet());
}
