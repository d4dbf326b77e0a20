import { useState, type ReactNode } from 'react';
import { SHARED_SCOPES } from 'throughline/client';
import { useAccount } from '../account/account';
import { FormDialog } from '../parts/dialog';
import { Choice, Select, TextField, toggled } from '../parts/form';
import { appearanceOf } from '../parts/origin';
import { counted } from '../parts/visible';
import { Invitation } from './invitation';
import type { Device } from './queries';
import { ScopePicker } from './scopes';

const OWN_KINDS = ['mobile', 'laptop', 'desktop', 'web'] as const;

const PRESETS = [
  { value: 'personal', label: 'Personal', hint: 'It can chat, approve calls and use your tools.' },
  {
    value: 'shared',
    label: 'Shared',
    hint: "It sees only the conversations opened on it, and none of your memory, files or schedules. It cannot approve, or use your devices' tools.",
    scopes: SHARED_SCOPES,
  },
  {
    value: 'approve',
    label: 'Approve only',
    hint: 'It can only see and decide approvals.',
    scopes: ['approval.read', 'approval.resolve'],
  },
];

export function AddDevice(): ReactNode {
  const { me } = useAccount();
  const [name, setName] = useState('');
  const [kind, setKind] = useState<Device['kind']>('mobile');
  const [scopes, setScopes] = useState(me.scopes);
  const [shared, setShared] = useState(false);
  const { label } = appearanceOf(kind);
  const device = { name: name.trim() || label, kind, scopes, shared };
  const scopesOf = (preset: string): string[] => {
    const limit: readonly string[] =
      PRESETS.find(({ value }) => value === preset)?.scopes ?? me.scopes;
    return me.scopes.filter((scope) => limit.includes(scope));
  };
  const preset = PRESETS.find(({ value }) =>
    value === 'shared'
      ? shared
      : !shared && scopesOf(value).sort().join() === scopes.toSorted().join(),
  );

  return (
    <FormDialog
      title="Add a device"
      verb="Make a code"
      perform={(client, once) => once(device, (keyed) => client.issueEnrollment(device, keyed))}
      outcome={(enrollment) => <Invitation of={enrollment} />}
    >
      <div className="pair">
        <TextField label="Name" placeholder={label} value={name} onChange={setName} />
        <Select label="Kind" value={kind} onChange={setKind}>
          {OWN_KINDS.map((it) => (
            <option key={it} value={it}>
              {appearanceOf(it).label}
            </option>
          ))}
        </Select>
      </div>
      <Choice
        legend="What it may do"
        options={PRESETS}
        value={preset?.value}
        onChange={(value) => {
          setScopes(scopesOf(value));
          setShared(value === 'shared');
        }}
      />
      <details>
        <summary>{counted(scopes.length, 'scope')}</summary>
        <ScopePicker
          value={scopes}
          onToggle={(scope, isIn) => setScopes(toggled(scopes, scope, isIn))}
        />
      </details>
      <small>
        It cannot manage devices, audit or operate the server. For a browser that can, run{' '}
        <code>npx throughline open</code> on the server's machine.
      </small>
    </FormDialog>
  );
}
