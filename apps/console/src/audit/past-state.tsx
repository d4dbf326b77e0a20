import { useState, type ReactNode } from 'react';
import { isTransient, type Schemas } from 'throughline/client';
import { rolesOf } from '../account/account';
import { Presence } from '../devices/presence';
import { Scopes } from '../devices/scopes';
import { Select } from '../parts/form';
import { Facts, Section } from '../parts/page';
import { useGet } from '../parts/queries';
import { Loaded } from '../parts/states';
import { TimeField } from '../parts/time';
import { laneOf, useLaneName, type Lane } from './lanes';
import type { StoredEvent } from './log';

export function PastState({ event, lanes }: { event: StoredEvent; lanes: Lane[] }): ReactNode {
  const [id, setId] = useState(laneOf(event).id);
  const [at, setAt] = useState<string>();
  const offered = lanes.filter(({ kind }) => kind !== 'core');
  const lane = offered.find((it) => it.id === id) ?? offered[0];
  if (!lane) return null;
  // Events of one append share their instant, and only a revision tells them apart.
  const moment =
    !at && event.stream === `${lane.kind}-${lane.id}`
      ? { revision: event.revision }
      : { at: at ?? event.at };
  return (
    <Section title="State at that moment">
      <div className="pair">
        <Select label="Of" value={lane.id} onChange={setId}>
          {offered.map((it) => (
            <Option key={it.id} lane={it} />
          ))}
        </Select>
        <TimeField label="At" value={at ?? event.at} onChange={setAt} />
      </div>
      <State lane={lane} moment={moment} />
    </Section>
  );
}

function Option({ lane }: { lane: Lane }): ReactNode {
  return <option value={lane.id}>{useLaneName(lane)}</option>;
}

type Moment = { revision: number } | { at: string };

function State({ lane: { kind, id }, moment }: { lane: Lane; moment: Moment }): ReactNode {
  const path = kind === 'device' ? '/v1/audit/devices/{id}' : '/v1/audit/sessions/{id}';
  const past = useGet(path, { id, query: moment, staleTime: 0 });
  if (past.error && !isTransient(past.error)) return <p className="muted">{past.error.message}</p>;
  return (
    <Loaded query={past}>
      {(it) => <Facts of={'slug' in it ? factsOfDevice(it) : factsOfSession(it)} />}
    </Loaded>
  );
}

function factsOfDevice(device: Schemas['PastDevice']): Record<string, ReactNode> {
  return {
    Status: <Presence of={device} />,
    Roles: rolesOf(device).join(', '),
    Scopes: <Scopes of={device.effectiveScopes} />,
    Tools: device.tools.join(', '),
    Revision: device.revision,
  };
}

function factsOfSession(session: Schemas['PastSession']): Record<string, ReactNode> {
  if (session.deleted) return { Status: 'Deleted' };
  const { agent, agentVersion = 0, mode, tainted, messages, activeRun, tools, revision } = session;
  return {
    Agent: agent && `${agent}, version ${agentVersion}`,
    Mode: mode,
    Tainted: tainted ? 'Yes' : 'No',
    Messages: messages,
    Run: activeRun ? activeRun.status.toLowerCase().replaceAll('_', ' ') : 'None active',
    'Open calls': activeRun?.openCalls.length,
    Tools: tools?.join(', '),
    Revision: revision,
  };
}
