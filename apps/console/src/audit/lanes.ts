import type { StoredEvent } from './log';
import { useName } from './names';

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

export function useLaneName(lane: Lane): string {
  const name = useName(lane);
  return lane.kind === 'core' ? 'The core' : name;
}
