import { equal } from 'node:assert/strict';
import { chain } from '#libs/eventing';
import { Api } from '../api.mjs';
import { median, millisecondsOf, until } from '../measure.mjs';
import { interleaved, newId, record, store } from '../traffic.mjs';

const NEEDLE_DAY = '2020-06-01';

/** Hides one conversation in the log, which has a time, a device, a tool and a word of its own. */
function needleOf(draftsFor, laptopId, deviceId) {
  const id = newId();
  const text = JSON.stringify(draftsFor(id))
    .replaceAll(laptopId, deviceId)
    .replaceAll('laptop.save', 'laptop.needle')
    .replaceAll('Hello from', 'Haystack from')
    .replace(/"at":"[\d-]{10}/g, `"at":"${NEEDLE_DAY}`);
  return chain(`session-${id}`, null, JSON.parse(text));
}

export default async function filter(rig) {
  const storage = await rig.storage();
  const draftsFor = await record(rig, storage, 3);
  const api = new Api(rig, await rig.serve(storage));
  const get = async (path) => JSON.parse(await api.send(200, 'GET', path));
  const laptopId = draftsFor('').find(({ type }) => type === 'tool.dispatched').data.device.id;
  const deviceId = newId();
  const needle = needleOf(draftsFor, laptopId, deviceId);
  const SEARCHES = {
    type: ['events?type=device.registered', 1],
    time: [`events?since=${NEEDLE_DAY}T00:00:00Z&until=${NEEDLE_DAY}T23:59:59Z`, needle.length],
    device: [`events?deviceId=${deviceId}`, 10],
    tool: ['events?tool=needle', 6],
    'words of a call': ['calls?query=haystack', 3],
  };

  const figures = {};
  await store(storage, [...interleaved(draftsFor, 50_000), needle]);
  for (const [more, size] of [
    [50_000, '100,000'],
    [900_000, '1,000,000'],
  ]) {
    await store(storage, interleaved(draftsFor, more));
    await api.caughtUp();
    await until(
      async () => (await get('/v1/projections')).items.every(({ lagSeconds }) => lagSeconds === 0),
      500,
    );
    for (const [name, [query, matches]] of Object.entries(SEARCHES)) {
      const samples = [];
      while (samples.length < 5)
        samples.push(
          await millisecondsOf(async () =>
            equal((await get(`/v1/audit/${query}&limit=200`)).items.length, matches, name),
          ),
        );
      figures[`ms by ${name}, among ${size} events`] = median(samples);
      figures[`ms by ${name}, the slowest, among ${size} events`] = Math.max(...samples);
    }
  }
  return { figures };
}
