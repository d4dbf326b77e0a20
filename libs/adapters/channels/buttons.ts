import { DECISIONS } from '#libs/contracts';

const LABELS = { approve: 'Approve', deny: 'Deny' };

/** A button carries the command that it stands for, so we need not remember anything about it. */
export function buttonsFor(approvalId: string): { label: string; command: string }[] {
  return DECISIONS.map((decision) => ({
    label: LABELS[decision],
    command: `/${decision} ${approvalId}`,
  }));
}

export function approvalIn(command: string | undefined): string | undefined {
  return /^\/(?:approve|deny) (\w+)$/.exec(command ?? '')?.[1];
}
