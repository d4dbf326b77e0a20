import './audit.css';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { Choice } from '../parts/form';
import { useKeptState } from '../parts/kept-state';
import { Page } from '../parts/page';
import { CallSearch } from './call-search';
import { Events } from './events';
import { Impact } from './impact';
import type { Filter } from './log';
import { Seals } from './seals';

const PARTS = [
  { value: '', label: 'Events' },
  { value: 'calls', label: 'Calls' },
];

/** The id names a part of the screen, or else the device whose impact is shown. */
export function Audit({ id = '' }: { id?: string }): ReactNode {
  const [, navigate] = useLocation();
  const [filter, setFilter] = useKeptState<Filter>('event filter', {});
  if (!PARTS.some(({ value }) => value === id)) return <Impact key={id} deviceId={id} />;
  return (
    <Page title="Audit" actions={<Seals />} isWide>
      <Choice
        legend="Part of the audit"
        hidesLegend
        options={PARTS}
        value={id}
        onChange={(value) => navigate(`/audit/${value}`)}
      />
      {id === 'calls' ? <CallSearch /> : <Events filter={filter} onChange={setFilter} />}
    </Page>
  );
}
