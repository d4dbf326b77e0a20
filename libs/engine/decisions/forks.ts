import type { Opening, SessionEvent, Taint } from '#libs/contracts';
import { jsonBytes } from '#libs/platform/json';
import type { Session } from '../runs/session';
import type { Copy } from '../transcript/inheritance';
import { openSession } from './submissions';

/** One append takes this many copies, which stays well within the limits of a store. */
const BATCH = { events: 500, bytes: 4 * 1024 * 1024 };

/** A fork is tainted from its first append on, wherever in its parent the taint came in. */
export function openFork(
  fork: Session | undefined,
  { opening, taint }: { readonly opening: Opening; readonly taint: Taint | undefined },
  revision: number,
): SessionEvent[] {
  const opened = openSession(fork, opening, revision);
  return opened.length > 0 && taint
    ? [...opened, { type: 'session.tainted', data: taint }]
    : opened;
}

/** Stores the next of the copies that the fork still lacks, so a repeat goes on where it stopped. */
export function inherit(
  { fork }: Session,
  copies: readonly Copy[],
  revision: number,
): SessionEvent[] {
  const lacking = copies.slice(copies.length - (fork?.copies ?? 0)).slice(0, BATCH.events);
  let bytes = 0;
  return lacking
    .filter((copy, n) => (bytes += jsonBytes(copy)) <= BATCH.bytes || n === 0)
    .map((copy, n) =>
      copy.type === 'session.compacted'
        ? { type: copy.type, data: { ...copy.data, keepsFrom: revision + n + 1 } }
        : copy,
    );
}
