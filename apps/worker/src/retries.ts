import { backoff } from '#libs/platform/concurrency';

const FIRST_DELAY_MS = 1000;
const LONGEST_DELAY_MS = 30_000;

/**
 * Failed work stays pending, and enough of it would fill every batch. This class postpones it for a
 * while after each failure.
 */
export class Retries {
  private readonly failing = new Map<string, { failures: number; retryAt: number }>();

  postponed(): string[] {
    const now = performance.now();
    // Work that has not failed again long after its retry time was finished in some other way.
    for (const [key, { retryAt }] of this.failing)
      if (now > retryAt + LONGEST_DELAY_MS) this.failing.delete(key);
    return [...this.failing].flatMap(([key, { retryAt }]) => (now < retryAt ? key : []));
  }

  async attempt<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    try {
      const result = await work();
      this.failing.delete(key);
      return result;
    } catch (error) {
      const failures = this.failing.get(key)?.failures ?? 0;
      const retryAt = performance.now() + backoff(failures, FIRST_DELAY_MS, LONGEST_DELAY_MS);
      this.failing.set(key, { failures: failures + 1, retryAt });
      throw error;
    }
  }
}
