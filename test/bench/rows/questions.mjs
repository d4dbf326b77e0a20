import { once } from 'node:events';
import { createServer } from 'node:http';
import { collect } from '#libs/eventing';
import { Api } from '../api.mjs';
import { times, until } from '../measure.mjs';
import { QUESTIONS } from '../questions.mjs';

const HALVES = ['tuning', 'held out'];

/** Nothing is recalled for an agent without a model. This one always says the same. */
async function standInModel(rig) {
  const choices = [{ index: 0, delta: { content: 'Noted.' }, finish_reason: 'stop' }];
  const server = createServer((_, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(`data: ${JSON.stringify({ choices })}\n\ndata: [DONE]\n\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  rig.atEnd(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  return { THROUGHLINE_MODEL: 'compatible/none', THROUGHLINE_MODEL_URL: url };
}

const inHalves = (field) =>
  Object.entries(QUESTIONS).flatMap(([language, set]) =>
    set[field].map((entry, n) => ({ language, half: HALVES[n % 2], entry })),
  );

/** One person has all notes of all languages, each as a memory and as a conversation. */
export default async function questions(rig) {
  const storage = await rig.storage();
  const env = { ...storage.env, ...(await standInModel(rig)) };
  const api = new Api(rig, await rig.serve({ env }));
  const figures = {};
  const count = (label, value) => (figures[label] = (figures[label] ?? 0) + Number(value));

  async function idsFrom(path, query) {
    const url = `${path}?limit=5&query=${encodeURIComponent(query)}`;
    return JSON.parse(await api.send(200, 'GET', url)).items.map(({ id }) => id);
  }

  async function say(content, agent) {
    const { id } = await api.post(201, '/v1/sessions', { agent });
    await api.post(202, `/v1/sessions/${id}/messages`, { content });
    return id;
  }

  async function recalledFor(message) {
    const stream = `session-${await say(message)}`;
    const read = () => collect(storage.store.read(stream));
    await until(async () => (await read()).some(({ type }) => type === 'run.completed'), 100);
    const recall = (await read()).find(({ type }) => type === 'run.recalled');
    return recall?.data.memories.map(({ id }) => id) ?? [];
  }

  const pairs = inHalves('pairs');
  const stored = await times(pairs.length, async (n) => {
    const [text] = pairs[n].entry;
    const { id } = await api.post(201, '/v1/memories', { text });
    return { memory: id, session: await say(text, 'direct') };
  });
  for (const [n, { language, half, entry }] of pairs.entries()) {
    for (const [kind, path] of [
      ['memory', '/v1/memories/search'],
      ['session', '/v1/sessions'],
    ]) {
      const rank = (await idsFrom(path, entry[1])).indexOf(stored[n][kind]);
      count(`of 50, ${half}: the ${kind} is first`, rank === 0);
      count(`of 50, ${half}: the ${kind} is among five`, rank >= 0);
      if (kind === 'memory') count(`of 10, ${half}, ${language}: the memory is first`, rank === 0);
    }
  }

  // These messages come last, since a search of the conversations would find them.
  const unrelated = inHalves('unrelated');
  await times(pairs.length, async (n) => {
    const { half, entry } = pairs[n];
    const ids = await recalledFor(entry[1]);
    count(`of 50, ${half}: the memory is recalled`, ids.includes(stored[n].memory));
    count(`for 50, ${half}: others recalled`, ids.filter((id) => id !== stored[n].memory).length);
  });
  await times(unrelated.length, async (n) => {
    const { half, entry } = unrelated[n];
    count(`for 20 unrelated messages, ${half}: recalled`, (await recalledFor(entry)).length);
  });
  return { figures: Object.fromEntries(Object.entries(figures).sort()) };
}
