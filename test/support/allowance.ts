import { setTimeout as sleep } from 'node:timers/promises';
import { until } from './until';

const SLOW_POLL_MS = 500;

/** How many more turns a group of clients may begin. A load that runs flat out through every wait is costly. */
export class Allowance {
  turns = Infinity;
  waiting = [];

  set(turns) {
    this.turns = turns;
    for (const wake of this.waiting.splice(0)) wake();
  }

  /** Waits until the allowance is not used up, and takes a turn from it. */
  async take() {
    while (this.turns <= 0) await new Promise((wake) => this.waiting.push(wake));
    this.turns -= 1;
  }

  /** Like `until`, but it asks less often while the turns are limited. */
  poll(condition, describe) {
    return until(
      async () => (await condition()) || (this.turns < Infinity && sleep(SLOW_POLL_MS, false)),
      describe,
    );
  }
}
