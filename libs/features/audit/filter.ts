import { isSelected, type Selection } from '#libs/contracts/seals';
import type { Envelope } from '#libs/eventing';
import { isJsonObject } from '#libs/platform/json';

export interface Filter {
  readonly selection: Selection | null;
  readonly principalId?: string;
  readonly sessionId?: string;
  readonly deviceId?: string;
  /** Each entry is a whole event type, or a prefix followed by a star. */
  readonly types?: readonly string[];
  readonly since?: Date;
  readonly until?: Date;
}

export function passes(filter: Filter, event: Envelope): boolean {
  const { selection, principalId, sessionId, deviceId, types, since, until } = filter;
  return (
    isSelected(selection, event) &&
    (principalId === undefined || event.principalId === principalId) &&
    (sessionId === undefined || event.stream === `session-${sessionId}`) &&
    (deviceId === undefined || concerns(event, deviceId)) &&
    (!types || types.some((pattern) => matches(event.type, pattern))) &&
    (!since || Date.parse(event.at) >= since.getTime()) &&
    (!until || Date.parse(event.at) <= until.getTime())
  );
}

function matches(type: string, pattern: string): boolean {
  return pattern.endsWith('*') ? type.startsWith(pattern.slice(0, -1)) : type === pattern;
}

/** An event concerns a device if the device wrote it, or if its data names the device. */
function concerns({ actor, data }: Envelope, id: string): boolean {
  if (actor?.id === id) return true;
  if (!isJsonObject(data)) return false;
  return data.deviceId === id || (isJsonObject(data.device) && data.device.id === id);
}

/** Returns the stream's name if only one stream can hold events that pass the filter. */
export function onlyStreamOf({ sessionId, selection }: Filter): string | undefined {
  if (sessionId !== undefined) return `session-${sessionId}`;
  return selection?.streams.length === 1 && selection.principals.length === 0
    ? selection.streams[0]
    : undefined;
}
