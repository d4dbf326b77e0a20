import { digestOf } from '#libs/platform/json';

/**
 * Picks a worker by rendezvous hashing. Workers that know of the same others agree without talking,
 * and when one comes or goes, only its own share of the keys moves.
 */
export function assigneeOf(key: string, workers: readonly string[]): string | undefined {
  const scored = workers.map((worker) => ({ worker, score: digestOf([key, worker]) }));
  return scored.sort((a, b) => (a.score < b.score ? -1 : 1))[0]?.worker;
}
