import type { ReactNode } from 'react';
import { useAccount } from '../account/account';
import { Check } from '../parts/form';

const MEANINGS: Partial<Record<string, string>> = {
  'session.read': 'Read conversations and list devices',
  'session.write': 'Open and delete conversations',
  'run.read': 'See runs and usage',
  'run.write': 'Send messages and answer questions',
  'run.cancel': 'Stop runs',
  'approval.read': 'See approvals',
  'approval.resolve': 'Approve and deny',
  'artifact.read': 'Download files from the server',
  'artifact.write': 'Store files on the server',
  'workspace.read': 'Read in shared folders',
  'workspace.write': 'Write in shared folders',
  'sandbox.execute': 'Run commands and reach the network',
  'knowledge.write': 'Add to what the assistant knows',
};

export function Scopes({ of }: { of: readonly string[] }): ReactNode {
  if (of.length === 0) return <p className="muted">None.</p>;
  return (
    <ul className="chips">
      {of.map((scope) => (
        <li key={scope} title={MEANINGS[scope]}>
          <code>{scope}</code>
        </li>
      ))}
    </ul>
  );
}

interface PickerProps {
  readonly value: readonly string[];
  readonly onToggle: (scope: string, isIn: boolean) => void;
  /** The picker also lists these, though this device can grant only the scopes that it holds. */
  readonly also?: readonly string[];
}

export function ScopePicker({ value, onToggle, also = [] }: PickerProps): ReactNode {
  const { me } = useAccount();
  return (
    <fieldset className="scopes">
      <legend className="visually-hidden">Scopes</legend>
      {[...new Set([...me.scopes, ...also])].map((scope) => (
        <Check
          key={scope}
          checked={value.includes(scope)}
          onChange={(isIn) => onToggle(scope, isIn)}
        >
          <code>{scope}</code>
          <small>
            {me.scopes.includes(scope)
              ? MEANINGS[scope]
              : 'This browser lacks it, so it can keep or remove it, but not add it'}
          </small>
        </Check>
      ))}
    </fieldset>
  );
}
