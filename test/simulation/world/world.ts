import { isTemporary } from '#libs/eventing';
import { Faults } from './faults';
import { Random } from './random';
import { Process, Scheduler } from './scheduler';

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
