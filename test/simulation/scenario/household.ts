import { SCOPES } from '#libs/contracts';
import { FoundDeployment, RegisterDevice } from '#libs/identity';
import { pause } from '#libs/platform/concurrency';
import { RecordConfiguration } from '#libs/sessions';
import { ask, request, resultOf } from './requests';

/**
 * Founds the deployment, and enrols a device for each part that a call has. The issuer enrols one
 * of the others. The owner's key and the spare device are never revoked, and take over from those
 * that are.
 */
export async function foundHousehold(world, cluster) {
  while (cluster.nodes.some(({ id }) => !id)) await pause(5);
  const founding = await ask(world, cluster.anyGateway(), async (node) => {
    const token = await node.execute(new FoundDeployment());
    await node.execute(new RecordConfiguration());
    return token;
  });
  const owner = { token: resultOf(founding) };

  const enrol = async (name, by) => {
    const device = { name, kind: 'laptop', scopes: SCOPES, manager: name === 'issuer', roles: [] };
    const answer = await request(world, cluster, by.token, (it) => new RegisterDevice(it, device));
    return { ...resultOf(answer), issuer: by, isLost: false };
  };
  const household = { owner, issuer: await enrol('issuer', owner) };
  const parts = ['submitter', 'approver', 'executor'];
  const issued = world.random.pick(parts);
  for (const part of parts)
    household[part] = await enrol(part, part === issued ? household.issuer : owner);
  household.spare = await enrol('spare', owner);

  for (const lender of [household.executor, household.spare]) cluster.startDevice(lender);
  while (cluster.present.where('presence', ({ online }) => online).length < 2) await pause(5);
  return household;
}
