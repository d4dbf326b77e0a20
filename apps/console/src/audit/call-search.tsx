import { keepPreviousData } from '@tanstack/react-query';
import { Search } from 'lucide-react';
import { useDeferredValue, type ReactNode } from 'react';
import type { Query } from 'throughline/client';
import { Select, TextField } from '../parts/form';
import { useKeptState } from '../parts/kept-state';
import { OUTCOMES } from '../parts/outcome';
import { usePages } from '../parts/queries';
import { Empty, List } from '../parts/states';
import { TimeField } from '../parts/time';
import { CallItem, keyOfCall } from './calls';
import { Picker } from './picker';

type Fields = Omit<Query<'get', '/v1/audit/calls'>, 'limit'>;

export function CallSearch(): ReactNode {
  const [fields, setFields] = useKeptState<Fields>('call search', {});
  const setter = (name: keyof Fields) => (value?: string) =>
    setFields({ ...fields, [name]: value || undefined });
  const { query, tool, ...rest } = useDeferredValue(fields);
  const found = usePages('/v1/audit/calls', {
    query: { ...rest, query: query?.trim() || undefined, tool: tool?.trim() || undefined },
    placeholderData: keepPreviousData,
    staleTime: 0,
  });
  return (
    <>
      <div className="filters">
        <TextField
          type="search"
          label="Words"
          placeholder="write report.txt"
          maxLength={1000}
          value={fields.query ?? ''}
          onChange={setter('query')}
        />
        <TextField
          type="search"
          label="Tool"
          placeholder="write_file or mcp.*"
          autoCapitalize="none"
          value={fields.tool ?? ''}
          onChange={setter('tool')}
        />
        <Select label="Outcome" value={fields.outcome ?? ''} onChange={setter('outcome')}>
          <option value="">All</option>
          {Object.entries(OUTCOMES).map(([outcome, [, label]]) => (
            <option key={outcome} value={outcome}>
              {label}
            </option>
          ))}
        </Select>
        <Picker
          label="Approver"
          kinds="device,key,pairing"
          value={fields.approverId}
          onChange={setter('approverId')}
        />
        <TimeField label="From" value={fields.since} onChange={setter('since')} />
        <TimeField label="Until" value={fields.until} onChange={setter('until')} />
      </div>
      <List
        query={found}
        className="card rows findings"
        empty={
          <Empty title="No calls" Icon={Search}>
            No call matches. Each word must occur in its arguments, or in the name of its tool.
          </Empty>
        }
      >
        {(call) => <CallItem key={keyOfCall(call)} of={call} />}
      </List>
    </>
  );
}
