import { randomBytes } from 'node:crypto';
import { uptime } from 'node:os';
import type { LocalRun } from '#libs/engine';
import { codeOf } from '#libs/platform/logging';

export const THIS_PROCESS = `${process.pid}-${randomBytes(4).toString('hex')}`;

/** Tells whether the process that claimed the run is alive. */
export function isAttended({ claim }: LocalRun): boolean {
  if (!claim || claim.nodeId === THIS_PROCESS) return claim !== null;
  const pid = parseInt(claim.nodeId, 10);
  // After a reboot, the pid may belong to another process.
  if (pid === process.pid || Date.parse(claim.at) < Date.now() - uptime() * 1000) return false;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}
