import { isTemporary } from '#libs/eventing';
import { Faults } from './faults';
import { enter } from './globals';
import { Random } from './random';
import { Process, Scheduler } from './scheduler';

const { setImmediate: onNextTurnOfRealLoop } = globalThis;

/** This outlasts the faults, and a deadline that was set by a clock that ran minutes ahead. */
const LONGEST_PLAY_MS = 300_000;
const MOST_STEPS = 500_000;

/** A world is all that the parts of one run share: time, chance, faults and the record. */
export class World {
  readonly scheduler = new Scheduler();
  readonly random: Random;
  readonly faults: Faults;
  /** The clients, the disks and the faults live in this process, which nothing strikes. */
  readonly outside = this.spawn('outside');
  readonly trace = [];
  /** No fault explains these errors. */
  readonly errors = [];
  /** The checker judges these records beside the log. */
  readonly evidence = { acknowledged: [], followed: [], probes: [], sends: [], effects: [] };

  constructor(seed) {
    this.random = new Random(seed);
    this.faults = new Faults(this);
    this.scheduler.current = this.outside;
  }

  /** Runs the world until the script ends, and returns false if it fails or runs out of time. */
  async play(script) {
    const { scheduler, errors } = this;
    let hasEnded = false;
    const isInTime = () => scheduler.now < LONGEST_PLAY_MS && scheduler.steps < MOST_STEPS;
    const onRejection = (error) => this.fail(error);
    enter(this);
    process.on('unhandledRejection', onRejection);
    this.outside.after(0, () => script().then(() => (hasEnded = true), this.fail));
    await scheduler.runWhile(() => !hasEnded && errors.length === 0 && isInTime(), this.fail);
    // Node reports unhandled rejections only when its own loop turns.
    await new Promise((resolve) => onNextTurnOfRealLoop(resolve));
    process.off('unhandledRejection', onRejection);
    return hasEnded;
  }

  spawn(name) {
    return new Process(this.scheduler, name);
  }

  note(text, who = this.scheduler.current.name) {
    this.trace.push({ at: this.scheduler.now, who, text });
  }

  /** Takes an error that a process has logged. An outage is expected, and nothing else is. */
  report(what, error) {
    if (isTemporary(error)) this.note(`${what}: ${error.message}`);
    else this.fail(error, what);
  }

  readonly fail = (error, what = 'nothing caught an error') => {
    this.note(`ERROR ${what}: ${error}`);
    this.errors.push(`${what}: ${error?.stack ?? error}`);
  };
}
