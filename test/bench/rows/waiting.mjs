import { once } from 'node:events';
import { Api, WISH } from '../api.mjs';
import { times, until } from '../measure.mjs';
import { PROBE } from '../rig.mjs';

/** The first 5,000 fill the server's cache of recent streams, so what the rest add is what waiting costs. */
export default async function waiting(rig) {
  const node = await rig.serve(await rig.storage(), { flags: ['--expose-gc', '--require', PROBE] });
  const api = new Api(rig, node);
  await api.attach();
  const figures = {};
  let count = 0;
  for (const more of [5000, 10_000]) {
    count += more;
    await times(more, async () => {
      const { id } = await api.post(201, '/v1/sessions');
      await api.post(202, `/v1/sessions/${id}/messages`, { content: WISH });
    });
    const runs = (status) => api.metric(`throughline_runs{status="${status}"}`);
    const counts = () => Promise.all(['QUEUED', 'RUNNING', 'WAITING_FOR_APPROVAL'].map(runs));
    await until(async () => (await counts()).join() === `0,0,${count}`, 500);
    node.child.kill('SIGUSR2');
    const [bytes] = await once(node.child.stdout, 'data');
    figures[`MB of live heap with ${count.toLocaleString('en')} runs waiting`] =
      Number(bytes) / 1e6;
  }
  return { figures };
}
