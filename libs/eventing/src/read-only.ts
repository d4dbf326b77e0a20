import type { EventStore } from '#libs/event-store';
import { Forbidden } from './refusal';

/** The same log, which refuses every change. */
export function readOnly(store: EventStore): EventStore {
  const refuse = (): Promise<never> =>
    Promise.reject(new Forbidden('This log is an imported copy for inspection, and is read-only.'));
  return Object.assign(Object.create(store) as EventStore, {
    append: refuse,
    appendPage: refuse,
    truncate: refuse,
  });
}
