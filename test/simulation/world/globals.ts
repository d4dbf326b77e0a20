// Gives the whole process the clocks, timers and randomness of the world that is being simulated.
import crypto from 'node:crypto';
import { v4 } from 'uuid';

const RealDate = Date;

let world;

const current = () => world.scheduler.current;

/** Until this is first called, the real clocks and timers stay, so that modules can load. */
export function enter(next) {
  if (!world) replaceGlobals();
  world = next;
}

function replaceGlobals() {
  Math.random = () => world.random.next();
  crypto.randomBytes = (length) => world.random.bytes(length);
  crypto.randomUUID = () => v4({ random: world.random.bytes(16) });
  performance.now = () => current().monotonicClock;
  Object.assign(globalThis, {
    Date: VirtualDate,
    setTimeout: (action, ms = 0) => current().after(Math.max(1, ms), action),
    setImmediate: (action) => current().after(0, action),
    setInterval: repeat,
    clearTimeout: cancel,
    clearImmediate: cancel,
    clearInterval: cancel,
  });
}

function VirtualDate(...parts) {
  return parts.length > 0 ? new RealDate(...parts) : new RealDate(current().wallClock);
}
Object.assign(VirtualDate, {
  prototype: RealDate.prototype,
  parse: RealDate.parse,
  UTC: RealDate.UTC,
  now: () => current().wallClock,
});

function repeat(action, ms) {
  const tick = () => {
    if (first.isCancelled) return;
    setTimeout(tick, ms);
    action();
  };
  const first = setTimeout(tick, ms);
  return first;
}

function cancel(task) {
  if (task) task.isCancelled = true;
}
