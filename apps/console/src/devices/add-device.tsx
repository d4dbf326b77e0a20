import type { ReactNode } from 'react';
import { SHARED_SCOPES } from 'throughline/client';
import { useAccount } from '../account/account';
import { FormDialog } from '../parts/dialog';
import { useDraft } from '../parts/drafts';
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

interface Fields {
  readonly name: string;
  readonly kind: Device['kind'];
  readonly scopes: readonly string[];
  readonly shared: boolean;
}

export function AddDevice(): ReactNode {
  const { me } = useAccount();
  const draft = useDraft<Fields>('device', {
    name: '',
    kind: 'mobile',
    scopes: me.scopes,
    shared: false,
  });
  const { name, kind, shared } = draft.fields;
  const scopes = draft.fields.scopes.filter((scope) => me.scopes.includes(scope));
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
      draft={draft}
      perform={(client, once) => once(device, (keyed) => client.issueEnrollment(device, keyed))}
      outcome={(enrollment) => <Invitation of={enrollment} />}
    >
      <div className="pair">
        <TextField
          label="Name"
          placeholder={label}
          value={name}
          onChange={(it) => draft.change({ name: it })}
        />
        <Select label="Kind" value={kind} onChange={(it) => draft.change({ kind: it })}>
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
        onChange={(value) => draft.change({ scopes: scopesOf(value), shared: value === 'shared' })}
      />
      <details>
        <summary>{counted(scopes.length, 'scope')}</summary>
        <ScopePicker
          value={scopes}
          onToggle={(scope, isIn) => draft.change({ scopes: toggled(scopes, scope, isIn) })}
        />
      </details>
      <small>
        It cannot manage devices, audit or operate the server. For a browser that can, run{' '}
        <code>npx throughline open</code> on the server's machine.
      </small>
    </FormDialog>
  );
}
