import { RevisionConflict, StoreUnavailable } from '#libs/eventing';
import type { Transport } from './memory-store';

const APPEND_FAULTS = ['append lost', 'append stored but unanswered', 'append landing late'];

const unavailable = () => new StoreUnavailable('The store did not answer.');

/** Connects a node to the log, and leaves it in doubt about some of its appends. */
export class StoreTransport implements Transport {
  constructor(
    private readonly world,
    private readonly connection,
  ) {}

  request(work) {
    return this.connection.request(work, unavailable);
  }

  notify(wake) {
    this.connection.notify(wake);
  }

  append(store) {
    const { faults, random } = this.world;
    const { name } = this.connection.client;
    const storeOrFail = () => {
      const fault = faults.choose(APPEND_FAULTS);
      if (!fault) return store();
      if (fault === 'append lost') faults.count(fault, name);
      else if (fault === 'append landing late') this.landLate(store, random.duration(5, 1500));
      else if (store()) faults.count(fault, name);
      throw unavailable();
    };
    // An append waits for a lock and a disk, so what was read for it has time to go stale.
    return this.connection.request(storeOrFail, unavailable, random.duration(0.5, 50));
  }

  /** The append may arrive before its own retry, or after it, or after a rival's append. */
  private landLate(store, ms) {
    const { faults } = this.world;
    faults.lastFor(ms, () => {
      faults.count('append landing late', this.connection.client.name);
      try {
        store();
      } catch (error) {
        if (!(error instanceof RevisionConflict)) throw error;
      }
    });
  }
}
