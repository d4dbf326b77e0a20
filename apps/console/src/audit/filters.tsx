import type { ReactNode } from 'react';
import { titleOf, useSessions } from '../conversations/queries';
import { useDevices } from '../devices/queries';
import { Select } from '../parts/form';
import { TimeField } from '../parts/time';
import { visible } from '../parts/visible';
import type { Filter } from './log';

const TYPES = [
  ['message.*,question.*', 'Messages'],
  ['run.*', 'Runs'],
  ['tool.*', 'Tool calls'],
  ['approval.*', 'Approvals'],
  ['device.*,enrollment.*,sender.*', 'Devices'],
  ['trail.*,device.trail_*,device.delegation_*', 'Offline work'],
  ['principal.*,policy.*,agent.*', 'Keys, policy and agents'],
  ['session.deleted,erasure.*,seal.*', 'Erasures and seals'],
];

interface Props {
  readonly filter: Filter;
  readonly onChange: (filter: Filter) => void;
}

export function Filters({ filter, onChange }: Props): ReactNode {
  const devices = useDevices().data?.map(({ id, name }) => [id, visible(name)]) ?? [];
  const sessions = useSessions().data?.map((session) => [session.id, titleOf(session)]) ?? [];
  const setter = (name: keyof Filter) => (value?: string) =>
    onChange({ ...filter, [name]: value || undefined });
  const select = (label: string, name: keyof Filter, options: string[][]): ReactNode => {
    const value = filter[name] ?? '';
    return (
      <Select label={label} value={value} onChange={setter(name)}>
        <option value="">All</option>
        {value && !options.some(([it]) => it === value) && <option>{value}</option>}
        {options.map(([it, text]) => (
          <option key={it} value={it}>
            {text}
          </option>
        ))}
      </Select>
    );
  };
  return (
    <div className="filters">
      {select('Events', 'type', TYPES)}
      {select('Device', 'deviceId', devices)}
      {select('Conversation', 'sessionId', sessions)}
      <TimeField label="From" value={filter.since} onChange={setter('since')} />
      <TimeField label="Until" value={filter.until} onChange={setter('until')} />
    </div>
  );
}
