import { useList } from '../parts/queries';
import { visible } from '../parts/visible';
import type { StoredEvent } from './log';

export interface Lane {
  readonly kind: 'device' | 'session' | 'core';
  readonly id: string;
}

const CORE: Lane = { kind: 'core', id: 'core' };
const ORDER = ['device', 'session', 'core'];

export function laneOf({ stream, data }: StoredEvent): Lane {
  if (stream.startsWith('trail-') && 'deviceId' in data && data.deviceId)
    return { kind: 'device', id: data.deviceId };
  const [, kind, id] = /^(device|session)-(.+)$/.exec(stream) ?? [];
  return kind && id ? { kind: kind as Lane['kind'], id } : CORE;
}

/** Returns the lane of the device that wrote a session's event, or that received its call. */
export function deviceLaneOf(event: StoredEvent): Lane | undefined {
  const device = event.type === 'tool.dispatched' ? event.data.device : null;
  const id = device?.id ?? (event.actor?.kind === 'device' ? event.actor.id : undefined);
  return id && laneOf(event).kind === 'session' ? { kind: 'device', id } : undefined;
}

export function lanesOf(events: readonly StoredEvent[]): Lane[] {
  const all = events.flatMap((event) => [laneOf(event), deviceLaneOf(event) ?? laneOf(event)]);
  return [...new Map(all.map((lane) => [lane.id, lane])).values()].sort(
    (a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind),
  );
}

function nameIn({ type, data }: StoredEvent): string | null {
  if (type === 'device.registered') return data.name;
  if (type === 'session.opened') return data.title;
  return type === 'message.added' ? data.content : 'Deleted conversation';
}

/** Reads the name from the lane's first events, because an auditor also sees others' lanes. */
export function useLaneName({ kind, id }: Lane): string {
  const { data } = useList('/v1/audit/streams/{stream}', {
    id: `${kind}-${id}`,
    query: { type: 'device.registered,session.opened,message.added,session.deleted' },
    limit: kind === 'device' ? 1 : 2,
    enabled: kind !== 'core',
    staleTime: 0,
  });
  const name = data?.map(nameIn).find(Boolean)?.slice(0, 80);
  return kind === 'core' ? 'The core' : visible(name ?? `${kind} ${id.slice(0, 8)}`);
}
