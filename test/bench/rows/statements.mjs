import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { Api } from '../api.mjs';
import { CLIENTS, range } from '../measure.mjs';

const COUNTER = fileURLToPath(new URL('../statements.cjs', import.meta.url));

async function countOn({ child }) {
  child.kill('SIGUSR2');
  return Number((await once(child.stdout, 'data'))[0]);
}

/** Counts all that the nodes send to PostgreSQL, their polling and their projector included. */
function statementsPerTurn(rig, { roles, clients, turnsEach }) {
  return rig.scope(async () => {
    const storage = await rig.storage();
    const nodes = [];
    for (const role of roles)
      nodes.push(await rig.serve(storage, { role, flags: ['-r', COUNTER] }));
    const apis = nodes.flatMap((node, n) => (roles[n] === 'worker' ? [] : new Api(rig, node)));
    await apis[0].attach();
    const conversations = await Promise.all(
      range(clients).map((n) => apis[n % apis.length].conversation()),
    );
    const converse = async ({ turn }) => {
      for (let n = 0; n < turnsEach; n += 1) await turn();
    };
    const countAfterRound = async () => {
      await Promise.all(conversations.map(converse));
      await apis[0].caughtUp();
      return (await Promise.all(nodes.map(countOn))).reduce((sum, count) => sum + count);
    };
    const warm = await countAfterRound();
    return ((await countAfterRound()) - warm) / (clients * turnsEach);
  });
}

export default async function statements(rig) {
  const measure = (roles, clients, turnsEach) =>
    statementsPerTurn(rig, { roles, clients, turnsEach });
  const four = ['all', 'all', 'all', 'all'];
  return {
    figures: {
      'a turn, one client': await measure(['all'], 1, 100),
      [`a turn, ${CLIENTS} clients on one node`]: await measure(['all'], CLIENTS, 10),
      [`a turn, ${CLIENTS} clients on four nodes`]: await measure(four, CLIENTS, 10),
      [`a turn, ${CLIENTS} clients on each of four nodes`]: await measure(four, 4 * CLIENTS, 4),
      [`a turn, ${CLIENTS} clients on a gateway with one worker`]: await measure(
        ['gateway', 'worker'],
        CLIENTS,
        10,
      ),
      [`a turn, ${CLIENTS} clients on a gateway with three workers`]: await measure(
        ['gateway', 'worker', 'worker', 'worker'],
        CLIENTS,
        10,
      ),
    },
  };
}
