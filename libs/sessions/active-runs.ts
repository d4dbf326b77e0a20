import type { Run, Session } from '#libs/engine';
import type { Loader } from '#libs/eventing';
import { addressOf, type RunAddress } from './addresses';
import type { SessionRun } from './run-decision';
import { sessions } from './session';

export function activeIn(
  session: Session | undefined,
  { runId }: Pick<RunAddress, 'runId'>,
): SessionRun | undefined {
  return session?.run?.id === runId ? { session, run: session.run } : undefined;
}

export async function loadActive(
  streams: Loader,
  address: Omit<RunAddress, 'revision'>,
): Promise<SessionRun | undefined> {
  return activeIn((await streams.load(sessions, address.sessionId)).state, address);
}

/** A child run is orphaned once any run above it has ended. */
export async function isOrphaned(streams: Loader, { lineage }: Run): Promise<boolean> {
  if (!lineage) return false;
  const parent = await loadActive(streams, addressOf('run', lineage.parentRunId));
  return !parent || isOrphaned(streams, parent.run);
}
