import { DECISIONS } from '#libs/contracts';
import type { Button } from './outbound';

const LABELS = { approve: 'Approve', deny: 'Deny' };

export function buttonsFor(approvalId: string): Button[] {
  return DECISIONS.map((decision) => ({
    label: LABELS[decision],
    command: `/${decision} ${approvalId}`,
  }));
}

export function approvalIn(command: string | undefined): string | undefined {
  return /^\/(?:approve|deny) (\w+)$/.exec(command ?? '')?.[1];
}

/** Each of our buttons names its target, so an old one cannot act on something newer. */
export function isButtonCommand(command: string): boolean {
  return /^\/(approve|deny|retry|refresh) \w+$/.test(command);
}
