import { taints, type SessionEvent, type Taint } from '#libs/contracts';
import type { Session } from '../runs/session';

/** The first untrusted content taints a session for good, in the same append that stores it. */
export function taintBy(session: Pick<Session, 'tainted'>, taint: Taint): SessionEvent[] {
  return taints(taint.trust) && !session.tainted ? [{ type: 'session.tainted', data: taint }] : [];
}
