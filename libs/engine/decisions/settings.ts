import {
  Forbidden,
  stricterMode,
  type Mode,
  type Scope,
  type SessionChange,
  type SessionEvent,
} from '#libs/contracts';
import type { Policy } from '../policy/policy';
import type { Session } from '../runs/session';

interface ModeChooser {
  readonly scopes: readonly Scope[];
  readonly policy: Policy;
}

export function assertModeAllowed({ definition: { modes } }: Policy, mode: Mode): void {
  if (!modes.includes(mode))
    throw new Forbidden(`The policy forbids the mode ${mode}. Use ${modes.join(' or ')}.`);
}

/** A more lenient mode approves calls in advance, so only somebody who may approve can choose it. */
export function assertMayChooseMode(
  session: Session,
  mode: Mode,
  { scopes, policy }: ModeChooser,
): void {
  const chosen = session.nextMode ?? session.mode;
  if (stricterMode(mode, chosen) === mode) return;
  assertModeAllowed(policy, mode);
  if (!scopes.includes('approval.resolve'))
    throw new Forbidden(
      `Changing the mode from ${chosen} to ${mode} needs the scope approval.resolve.`,
    );
}

export function changeSession(
  session: Session,
  change: SessionChange,
  chooser: ModeChooser,
): SessionEvent[] {
  if (change.mode) assertMayChooseMode(session, change.mode, chooser);
  return [{ type: 'session.changed', data: change }];
}

/** A child run is never judged more leniently than its parent. */
export function tightenMode(
  child: Session,
  { mode, origin }: Required<Pick<SessionChange, 'mode' | 'origin'>>,
): SessionEvent[] {
  return stricterMode(mode, child.mode) === child.mode
    ? []
    : [{ type: 'session.changed', data: { mode, origin } }];
}

/** A model's title never replaces one that a person has given meanwhile. */
export function titleSession({ isTitled, agent }: Session, title: string): SessionEvent[] {
  const origin = { kind: 'agent', id: agent.name };
  return isTitled ? [] : [{ type: 'session.changed', data: { title, origin } }];
}
