import { TaskQueue } from './task-queue';

const START = Date.parse('2030-01-01T00:00:00Z');

/** Called from a promise's reaction, this resolves once no other reaction is left to run. */
const reactionsDone = () => new Promise((resolve) => process.nextTick(resolve));

class Task {
  isCancelled = false;

  constructor(
    readonly at,
    readonly order,
    readonly process,
    readonly action,
  ) {}

  /** A task also serves as the handle of a timer, which libraries may unref. */
  unref() {
    return this;
  }
}

/** A process is one life of a node or a device. It has its own clocks, and can freeze or die. */
export class Process {
  state: 'running' | 'frozen' | 'dead' = 'running';
  clockOffsetMs = 0;
  clockReadings = 0;
  /** These are called when the process dies, to tell those who are connected to it. */
  readonly onDeath = new Set<() => void>();
  /** These tasks fell due while the process was frozen. */
  readonly overdue = [];
  private readonly startedAt;

  constructor(
    private readonly scheduler,
    readonly name,
  ) {
    this.startedAt = scheduler.now;
  }

  get wallClock() {
    this.clockReadings += 1;
    return Math.floor(START + this.scheduler.now + this.clockOffsetMs);
  }

  get monotonicClock() {
    return this.scheduler.now - this.startedAt;
  }

  after(ms, action) {
    return this.scheduler.add(ms, this, action);
  }

  freeze() {
    this.state = 'frozen';
  }

  thaw() {
    this.state = 'running';
    for (const task of this.overdue.splice(0))
      this.after(0, () => task.isCancelled || task.action());
  }

  /** No task of this process runs again, so none of its cleanup does either. */
  kill() {
    this.state = 'dead';
    for (const tell of this.onDeath) tell();
  }
}

/**
 * Runs all processes in steps, in virtual time. A step is one task and every promise reaction that
 * follows from it. Processes reach each other only by adding tasks, so all of a step belongs to one
 * process, and that is how a timer or a reading of the clock finds its owner.
 */
export class Scheduler {
  now = 0;
  steps = 0;
  current: Process;
  afterStep = (_process) => undefined;
  private added = 0;
  private readonly queue = new TaskQueue();

  add(ms, process, action) {
    const task = new Task(this.now + ms, this.added++, process, action);
    this.queue.add(task);
    return task;
  }

  async runWhile(goesOn, onError) {
    await Promise.resolve();
    while (goesOn()) {
      const task = this.queue.take();
      if (task.isCancelled || task.process.state === 'dead') continue;
      this.now = task.at;
      if (task.process.state === 'frozen') {
        task.process.overdue.push(task);
        continue;
      }
      this.current = task.process;
      this.steps += 1;
      try {
        task.action();
      } catch (error) {
        onError(error);
      }
      await reactionsDone();
      this.afterStep(task.process);
    }
  }
}
