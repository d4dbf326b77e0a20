import type { SourceSupervisor } from './source-supervisor';

const supervisors = new Map<string, SourceSupervisor>();

/**
 * A user's code can also throw where nothing catches it, as in a timer or an async callback. Such an
 * error stops the projection that it came from, and does not end the process.
 */
export function catchStraysOf(supervisor: SourceSupervisor): void {
  if (supervisors.size === 0) process.on('uncaughtException', blame);
  supervisors.set(supervisor.scriptName, supervisor);
}

function blame(error: unknown): void {
  if ([...supervisors.values()].some((it) => it.claim(error))) return;
  // Any other error ends the process, as it would without this listener.
  process.off('uncaughtException', blame);
  process.nextTick(() => {
    throw error;
  });
}
