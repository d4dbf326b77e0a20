import { Unavailable } from '#libs/contracts';
import { DatabaseUnavailable } from './database/database';
import { StoreUnavailable } from './store/event-store';

/** A temporary failure is not the request's fault, so the request can be retried. */
export function isTemporary(error: unknown): error is Error {
  return (
    error instanceof Unavailable ||
    error instanceof StoreUnavailable ||
    error instanceof DatabaseUnavailable
  );
}
