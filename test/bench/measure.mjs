import { setTimeout as sleep } from 'node:timers/promises';

/** Writers and clients at once. */
export const CLIENTS = 32;

export const range = (length) => Array.from({ length }, (_, n) => n);

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function percentile(values, percent) {
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1];
}

/** Runs the contenders in turns, after two rounds to warm up, and answers the median of each. */
export async function inTurns({ quick }, contenders) {
  const samples = contenders.map(() => []);
  for (let round = 0; round < (quick ? 5 : 7); round += 1)
    for (const [n, contender] of contenders.entries()) samples[n].push(await contender());
  return samples.map((all) => median(all.slice(2)));
}

/** Each client repeats its work for a while. `finish` gets the count, checks it, and is timed too. */
export async function perSecond({ quick }, work, finish = () => undefined) {
  const began = performance.now();
  const end = began + (quick ? 2500 : 4000);
  let count = 0;
  const repeat = async (client) => {
    for (; performance.now() < end; count += 1) await work(client);
  };
  await Promise.all(range(CLIENTS).map(repeat));
  await finish(count);
  return (count * 1000) / (performance.now() - began);
}

/**
 * The clients take turns to start the work at a steady rate, and this answers how long each took.
 * The time counts from when the work was due, so a stall also shows in the work that it delays.
 */
export async function latenciesAt({ quick }, rate, work) {
  const began = performance.now();
  const count = Math.ceil(rate * (quick ? 5 : 20));
  const latencies = [];
  const repeat = async (client) => {
    for (let n = client; n < count; n += CLIENTS) {
      const due = began + (n * 1000) / rate;
      // A timer can fire a little early, which would shorten the time.
      while (performance.now() < due) await sleep(due - performance.now());
      await work(client);
      latencies.push(performance.now() - due);
    }
  };
  await Promise.all(range(CLIENTS).map(repeat));
  return latencies;
}

export async function millisecondsOf(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Does the work `count` times, some at once. */
export async function times(count, work) {
  const results = [];
  let next = 0;
  const repeat = async () => {
    for (let n; (n = next++) < count;) results[n] = await work(n);
  };
  await Promise.all(range(CLIENTS).map(repeat));
  return results;
}

export async function until(condition, everyMs = 10) {
  const giveUpAt = Date.now() + 600_000;
  while (!(await condition())) {
    if (Date.now() > giveUpAt) throw new Error(`Gave up waiting for ${condition}`);
    await sleep(everyMs);
  }
}
