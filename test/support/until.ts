import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MS = 45_000;

/** Waits for the condition to yield something truthy, and returns that. */
export async function until(condition, describe = () => String(condition)) {
  const giveUpAt = Date.now() + PATIENCE_MS;
  for (let delay = 10; ; delay = Math.min(150, delay * 1.6)) {
    const value = await condition();
    if (value) return value;
    if (Date.now() > giveUpAt) throw new Error(`Gave up waiting for ${describe()}`);
    await sleep(delay);
  }
}

export function range(length) {
  return Array.from({ length }, (_, n) => n);
}
