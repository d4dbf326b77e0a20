import { SCOPES } from '#libs/contracts';
import { FoundDeployment, RegisterDevice } from '#libs/identity';
import { RecordConfiguration } from '#libs/sessions';
import { Cluster } from '../cluster/cluster';
import { World } from '../world/world';
import { ask, request, resultOf } from './requests';

const PARTS = ['submitter', 'approver', 'executor'];

const foundings = new Map();

/**
 * Returns the events with which a run's log begins, and the household that they enrol. It has a
 * device for each part in a call, and an issuer, which has enrolled one of them. The owner's key and
 * the spare device are never revoked, and take over from those that are.
 */
export async function pickFounding(random) {
  const issued = random.pick(PARTS);
  // No fault strikes a founding, so it is simulated once, in a world of its own.
  if (!foundings.has(issued)) foundings.set(issued, await found(issued));
  return structuredClone(foundings.get(issued));
}

async function found(issued) {
  const world = new World('founding');
  let founding;
  await world.play(async () => {
    const cluster = new Cluster(world);
    await cluster.start();
    const household = await enrolHousehold(world, cluster, issued);
    founding = { household, events: cluster.database.log.events };
  });
  if (!founding) throw new Error(`The founding did not finish. ${world.errors.join('\n')}`);
  return founding;
}

async function enrolHousehold(world, cluster, issued) {
  const answer = await ask(world, cluster.anyGateway(), async (node) => {
    const token = await node.execute(new FoundDeployment());
    await node.execute(new RecordConfiguration());
    return token;
  });
  const owner = { token: resultOf(answer) };

  const enrol = async (name, by) => {
    const device = { name, kind: 'laptop', scopes: SCOPES, manager: name === 'issuer', roles: [] };
    const answer = await request(world, cluster, by.token, (it) => new RegisterDevice(it, device));
    return { ...resultOf(answer), issuer: by, isLost: false };
  };
  const household = { owner, issuer: await enrol('issuer', owner) };
  for (const part of [...PARTS, 'spare'])
    household[part] = await enrol(part, part === issued ? household.issuer : owner);
  return household;
}
