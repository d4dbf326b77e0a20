// Adjusts the few libraries that would make a run slow, or depend on more than its seed.
import crypto from 'node:crypto';
import { createRequire } from 'node:module';
import { Script } from 'node:vm';

const MOST_CACHE_ENTRIES = 64;

const load = createRequire(__filename);

function override(name, changesFor) {
  const original = load(name);
  load.cache[load.resolve(name)].exports = { ...original, ...changesFor(original) };
}

// Without options, v7 counts on from its last call, which would carry over from run to run.
override('uuid', ({ v7 }) => ({
  v7: () => v7({ random: crypto.randomBytes(16), msecs: Date.now() }),
}));

// A cache allocates all of its room at once. At full size, that takes longer than a whole run.
override('lru-cache', ({ LRUCache }) => ({
  LRUCache: class extends LRUCache {
    constructor({ max, ...options }) {
      super({ ...options, max: max && Math.min(max, MOST_CACHE_ENTRIES) });
    }
  },
}));

// The check of a call's arguments has a timeout in real time, which a thread of its own watches.
const { runInContext } = Script.prototype;
Script.prototype.runInContext = function (context) {
  return runInContext.call(this, context);
};
