import type { ReactNode } from 'react';
import { Select } from '../parts/form';
import { TimeField } from '../parts/time';
import type { Filter } from './log';
import { Picker } from './picker';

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

export interface FilterProps {
  readonly filter: Filter;
  readonly onChange: (filter: Filter) => void;
}

export function Filters({ filter, onChange }: FilterProps): ReactNode {
  const field = (name: keyof Filter) => ({
    value: filter[name],
    onChange: (value?: string) => onChange({ ...filter, [name]: value || undefined }),
  });
  return (
    <div className="filters">
      <Select label="Type" {...field('type')} value={filter.type ?? ''}>
        <option value="">All</option>
        {TYPES.map(([types, text]) => (
          <option key={types} value={types}>
            {text}
          </option>
        ))}
      </Select>
      <Picker label="Device" kinds="device" {...field('deviceId')} />
      <Picker label="Conversation" kinds="session" {...field('sessionId')} />
      <Picker label="Written by" kinds="device,key,pairing,schedule" {...field('actorId')} />
      <TimeField label="From" {...field('since')} />
      <TimeField label="Until" {...field('until')} />
    </div>
  );
}
