import { equal } from 'node:assert/strict';
import { chain } from '#libs/eventing';
import { Api } from '../api.mjs';
import { median, millisecondsOf, range, until } from '../measure.mjs';
import { newId, record, store } from '../traffic.mjs';

const MESSAGES_PER_SESSION = 20;
const VOCABULARY = 30_000;
const SYLLABLES = [...'bdfgklmnprstvz'].flatMap((first) => [...'aeiou'].map((it) => first + it));
const ENGLISH = 'the of and to a in is that it for you with on this'.split(' ');
const GERMAN = 'der die und in den von zu das mit sich auf für ist nicht'.split(' ');
const NEEDLE = 'Der Zahnarzttermin ist am Montag.';

let seed = 1;
const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;

/** Makes up the word with this rank in frequency. As in a language, rarer words are longer. */
function wordAt(rank) {
  const digits = [1, 70, 4900].map((unit) => SYLLABLES[Math.floor(rank / unit) % 70]);
  return digits.slice(0, rank < 70 ? 2 : 3).join('') + ['k', 'rt', 'nd', 'lp'][rank % 4];
}

/** Half of the words are fillers, and the others follow Zipf's law. */
function textOf(length, fillers) {
  const word = () =>
    random() < 0.5
      ? fillers[Math.floor(random() * fillers.length)]
      : wordAt(Math.floor(10 * (VOCABULARY / 10) ** random()));
  return range(length).map(word).join(' ');
}

/** A fifth of the conversations are German. A question has 15 words, and an answer 65. */
function conversation(draftsFor, n, first) {
  const id = newId();
  const [opened] = draftsFor(id);
  const messages = range(MESSAGES_PER_SESSION).map((turn) => {
    const [role, length] = turn % 2 ? ['assistant', 65] : ['user', 15];
    const content = (turn === 0 && first) || textOf(length, n % 5 ? ENGLISH : GERMAN);
    const said = { messageId: newId(), role, content, trust: 'USER', origin: opened.data.origin };
    const data = { runId: null, ...said, idempotency: null };
    return { ...opened, type: 'message.added', schemaVersion: 1, data };
  });
  return chain(`session-${id}`, null, [opened, ...messages]);
}

const SEARCHES = {
  'a compound in one message': ['Wann muss ich zum Zahnarzt?', 1],
  'two rare words': [`${wordAt(2000)} ${wordAt(3001)}`],
  'a question with three common words': [
    `what is the ${wordAt(100)} of ${wordAt(201)} in ${wordAt(502)}?`,
    20,
  ],
  'the commonest word': [wordAt(10), 20],
  'a filler alone': ['the', 20],
};

export default async function search(rig) {
  const storage = await rig.storage();
  const draftsFor = await record(rig, storage, 0);
  const api = new Api(rig, await rig.serve(storage));
  const find = async (query) => {
    const path = `/v1/sessions?of=conversations&limit=20&query=${encodeURIComponent(query)}`;
    return JSON.parse(await api.send(200, 'GET', path)).items;
  };
  async function add(count) {
    for (let made = 0; made < count; made += 250 * MESSAGES_PER_SESSION) {
      await store(storage, [range(250).flatMap((n) => conversation(draftsFor, n))]);
      await until(() =>
        find('x').catch((error) => !/unavailable/.test(error) && Promise.reject(error)),
      );
    }
  }

  const figures = {};
  await store(storage, [conversation(draftsFor, 0, NEEDLE)]);
  for (const [more, size] of [
    [10_000, '10,000'],
    [90_000, '100,000'],
  ]) {
    const ms = await millisecondsOf(() => add(more));
    figures[`messages stored and indexed a second, up to ${size}`] = (more * 1000) / ms;
    for (const [name, [query, count]] of Object.entries(SEARCHES)) {
      const samples = [];
      while (samples.length < 7)
        samples.push(
          await millisecondsOf(async () => {
            const { length } = await find(query);
            equal(count ? length : length > 0, count ?? true, name);
          }),
        );
      figures[`ms for ${name}, among ${size} messages`] = median(samples);
    }
    const [{ bytes }] = await storage.database.query(
      `select pg_total_relation_size('throughline.message_words')::float8 as bytes`,
    );
    figures[`MB for the index of ${size} messages`] = bytes / 1e6;
  }
  return { figures };
}
