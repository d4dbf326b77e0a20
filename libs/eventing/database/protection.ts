import type { Database } from './database';

/** A `local` connection crosses no network. An `unverified` one has TLS but checks no certificate. */
type Protection = 'local' | 'none' | 'unverified' | 'verified';

const LOCAL = /^(\/|(localhost|127(\.\d+){3}|\[::1\]):)/;

/** Returns the protection of the latest connection, or undefined before the first. */
export function protectionOf({ connector: { current } }: Database): Protection | undefined {
  if (!current) return undefined;
  if (LOCAL.test(current.address)) return 'local';
  if (!current.tls) return 'none';
  return current.tls().rejectUnauthorized === false ? 'unverified' : 'verified';
}
