import { SCOPES, type Credential } from '#libs/contracts';
import { FOUNDER_ROLES } from '../principals/keys';
import type { Holding } from './holding';

/** Tells whether this node serves an imported copy, which only a token of its own opens. */
export class Inspection {
  constructor(private readonly tokenHash: string | undefined) {}

  get isOn(): boolean {
    return this.tokenHash !== undefined;
  }

  /** The inspector holds every right, since the log itself refuses every change. */
  holdingOf(credential: Credential): Holding | undefined {
    if (!this.isOn) return undefined;
    const rights = { roles: FOUNDER_ROLES, manager: true, scopes: SCOPES };
    const grant = { credential, revoked: false, ...rights, readings: [] };
    return { tokenHash: this.tokenHash, grant };
  }
}
