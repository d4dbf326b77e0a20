import { atMost, pause } from '#libs/platform/concurrency';
import { Conversation } from './conversation';
import { foundHousehold } from './household';
import { ProcessFaults } from './process-faults';
import { Revocations } from './revocations';

const LONGEST_STORM_MS = 15_000;

/** Two conversations go on while faults strike. Resolves once all is quiet again after that. */
export async function playScenario(world, cluster) {
  cluster.start();
  const household = await foundHousehold(world, cluster);

  const revocations = new Revocations(world, cluster, household);
  new ProcessFaults(world, cluster);
  const conversations = ['a', 'b'].map((name) => new Conversation(world, cluster, household, name));
  world.note('the faults begin');
  world.faults.begin();
  const talking = Promise.all(conversations.map((it, n) => it.hold(n + 1)));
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
