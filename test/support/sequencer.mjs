import Sequencer from '@jest/test-sequencer';

const rankOf = ({ path }) =>
  /test[\\/]faults/.test(path) ? 0 : /[\\/]test[\\/]/.test(path) ? 1 : 2;

/** The longest tests begin first. Unit tests never wait, so they keep all workers busy to the end. */
export default class LongestFirst extends Sequencer {
  sort(tests) {
    return super.sort(tests).toSorted((a, b) => rankOf(a) - rankOf(b));
  }
}
