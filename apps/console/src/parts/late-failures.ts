import { useSyncExternalStore } from 'react';
import type { Client } from 'throughline/client';
import { useAccount } from '../account/account';
import { Store } from './store';

/** A request failed after its dialog was closed or its screen was left. */
interface LateFailure {
  /** A failure is shown only to the sign-in that caused it. */
  readonly client: Client;
  readonly error: Error;
}

class LateFailures extends Store<{ all: readonly LateFailure[] }> {
  add(failure: LateFailure): void {
    this.update({ all: [...this.state.all, failure] });
  }

  remove(error: Error): void {
    this.update({ all: this.state.all.filter((it) => it.error !== error) });
  }
}

const failures = new LateFailures({ all: [] });

export function reportLateFailure(client: Client, error: Error): void {
  failures.add({ client, error });
}

export function dismissLateFailure(error: Error): void {
  failures.remove(error);
}

export function useLateFailures(): Error[] {
  const { client } = useAccount();
  const { all } = useSyncExternalStore(failures.subscribe, failures.read);
  return all.filter((it) => it.client === client).map(({ error }) => error);
}
