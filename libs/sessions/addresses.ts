import { randomBytes } from 'node:crypto';
import { NotFound } from '#libs/contracts';
import { ID_PREFIXES, runIdAt, type IdKind } from '#libs/engine';
import { ID_PATTERN, derivedId, sharedDeviceOf, type Grant } from '#libs/identity';

const ID = new RegExp(
  `^([a-z]+)_((${ID_PATTERN})_(\\d{1,9})_[0-9a-f]{6})(_\\d{1,6}(?:_[0-9a-f]{6,16})?)?$`,
);

/** A run's events are in its session's stream, from this revision on. */
export interface RunAddress {
  readonly sessionId: string;
  readonly runId: string;
  readonly revision: number;
}

/** The nonce keeps a log that was restored from a backup from minting an id that a device has seen. */
export function newRunNonce(): string {
  return randomBytes(3).toString('hex');
}

/** Every id within a run leads to the run's events, with no read model. */
export function addressOf(kind: IdKind, id: string): RunAddress {
  const [, prefix, run, sessionId, revision, n] = ID.exec(id) ?? [];
  const isWellFormed = prefix === ID_PREFIXES[kind] && (n === undefined) === (kind === 'run');
  if (!isWellFormed || !run || !sessionId) throw new NotFound(kind);
  return { sessionId, runId: `run_${run}`, revision: Number(revision) };
}

/**
 * A thread is a front end's own name for a conversation, the same on all the principal's devices.
 * Only a shared device has names of its own.
 */
export function sessionIdOfThread(viewer: Grant, threadId: string): string {
  return derivedId('thread', sharedDeviceOf(viewer) ?? viewer.credential.principalId, threadId);
}

/** The address derives from the starting call, so a repeat of that call finds the same child. */
export function childAddressOf(callId: string): RunAddress {
  return firstRunOf(derivedId('child', callId));
}

/** Returns the address of a run that began in the same append as its session. */
export function firstRunOf(sessionId: string): RunAddress {
  return addressOf('run', runIdAt(sessionId, 1, sessionId.slice(0, 6)));
}
