import { StoreUnavailable } from '#libs/eventing';
import { add, eventsFor, newStream, storeContract } from '../contract/store-contract';
import { MemoryLog } from './edges/memory-log';
import { MemoryStore } from './edges/memory-store';

/** A transport in real time, with the modes of the relay that disturbs the other stores. */
class Relay {
  private mode = 'up';

  set(mode) {
    this.mode = mode;
  }

  async request(work) {
    await Promise.resolve();
    const result = this.mode === 'up' || this.mode === 'deaf' ? work() : undefined;
    if (this.mode !== 'up') throw new StoreUnavailable(`The relay is ${this.mode}.`);
    return result;
  }

  append(work) {
    return this.request(work);
  }

  notify(wake) {
    wake();
  }
}

describe('the store in memory', () => {
  storeContract(async () => {
    const log = new MemoryLog();
    return {
      open: async () => new MemoryStore(log, new Relay()),
      async openBehindRelay() {
        const relay = new Relay();
        return { relay, store: new MemoryStore(log, relay) };
      },
    };
  });

  describe.each([
    ['atomically', true],
    ['before it appends', false],
  ])('checking preconditions %s', (_, checksAtomically) => {
    let store, relay, rival, events, grant;
    const endsAt = (revision) => [{ stream: grant.stream, revision }];
    beforeEach(async () => {
      const log = new MemoryLog();
      relay = new Relay();
      store = new MemoryStore(log, relay, checksAtomically);
      rival = new MemoryStore(log, new Relay());
      events = eventsFor(newStream(), null, [{}]);
      [grant] = await add(rival, newStream(), null, {});
    });

    it(`${checksAtomically ? 'sees' : 'misses'} a change just before the append lands`, async () => {
      relay.append = async (work) => (await add(rival, grant.stream, grant, {}), work());
      const [{ status }] = await Promise.allSettled([store.append(events, null, endsAt(0))]);
      expect(status).toBe(checksAtomically ? 'rejected' : 'fulfilled');
    });
  });
});
