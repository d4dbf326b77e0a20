import type { CommandBus } from '@nestjs/cqrs';
import { RateLimited, Unauthenticated } from '#libs/contracts';
import { isTemporary } from '#libs/eventing';
import { AttachDevice, DetachDevice, newId } from '#libs/identity';
import { backoff, pause, untilAborted } from '#libs/platform/concurrency';
import type { Surface } from './surface';

/**
 * A surface is online while it is connected to its service, as a device is while it has a link.
 * This resolves once the connection has ended and that is recorded, or `stopping` gave up on it.
 */
export async function recordPresence(
  commands: CommandBus,
  { id, principalId }: Surface,
  connection: AbortSignal,
  stopping: AbortSignal,
): Promise<void> {
  const linkId = newId();
  const attach = new AttachDevice({ kind: 'device', id, principalId }, linkId, []);
  await retrying(() => commands.execute(attach), connection);
  await untilAborted(connection);
  await retrying(() => commands.execute(new DetachDevice(id, linkId, 'closed')), stopping);
}

/** Tries at least once. It gives up on a revoked surface, which has no presence to record. */
async function retrying(record: () => Promise<unknown>, signal: AbortSignal): Promise<void> {
  for (let attempt = 0; attempt === 0 || !signal.aborted; attempt += 1) {
    try {
      await record();
      return;
    } catch (error) {
      if (error instanceof Unauthenticated) return;
      if (!(error instanceof RateLimited || isTemporary(error))) throw error;
      await pause(backoff(attempt, 500, 6000), signal);
    }
  }
}
