import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MS = 45_000;

/** Waits for the condition to yield something truthy, and returns that. */
export async function until(condition, describe = () => String(condition)) {
  const giveUpAt = Date.now() + PATIENCE_MS;
  for (let delay = 5; ; delay = Math.min(30, delay * 1.6)) {
    const answer = condition();
    const value = await answer;
    if (value) return value;
    if (Date.now() > giveUpAt) throw new Error(`Gave up waiting for ${describe()}`);
    // A condition that must be awaited asks a server, which is costly.
    await sleep(answer === value ? delay : 7 * delay);
  }
}

export function range(length) {
  return Array.from({ length }, (_, n) => n);
}
