import { createHash } from 'node:crypto';

/** Makes every choice of one run. The generator is sfc32, and the seed fixes all that it gives. */
export class Random {
  private readonly state: Int32Array;

  constructor(seed) {
    const digest = createHash('sha256').update(String(seed)).digest();
    this.state = Int32Array.from([0, 4, 8, 12], (offset) => digest.readInt32BE(offset));
  }

  /** Returns a number from 0 up to, but not including, 1. */
  next() {
    const { state } = this;
    const result = (state[0] + state[1] + state[3]++) | 0;
    state[0] = state[1] ^ (state[1] >>> 9);
    state[1] = state[2] + (state[2] << 3);
    state[2] = ((state[2] << 21) | (state[2] >>> 11)) + result;
    return (result >>> 0) / 2 ** 32;
  }

  chance(probability) {
    return this.next() < probability;
  }

  pick(choices) {
    return choices[Math.floor(this.next() * choices.length)];
  }

  /** Each order of magnitude is equally likely, so that both tight races and long waits occur. */
  duration(shortestMs, longestMs) {
    return shortestMs * (longestMs / shortestMs) ** this.next();
  }

  /** Most messages are quick, and a few are slow enough for many others to overtake them. */
  latency() {
    return this.chance(0.05) ? this.duration(2, 50) : 0.2 + this.next();
  }

  bytes(length) {
    const bytes = Buffer.allocUnsafe(length);
    for (let n = 0; n < length; n += 1) bytes[n] = this.next() * 256;
    return bytes;
  }
}
