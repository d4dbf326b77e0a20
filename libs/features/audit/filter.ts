import { isSelected, type Selection } from '#libs/contracts/seals';
import type { Envelope } from '#libs/eventing';
import { isJsonObject } from '#libs/platform/json';

/** An event must meet every field that is given. */
export interface Filter {
  readonly selection: Selection | null;
  readonly principalId?: string;
  readonly sessionId?: string;
  readonly deviceId?: string;
  readonly actorIds?: readonly string[];
  /** Each entry is a whole event type, or a prefix followed by a star. */
  readonly types?: readonly string[];
  /** Each entry is a tool's whole name, its last part, or a prefix followed by a star. */
  readonly tools?: readonly string[];
  readonly since?: Date;
  readonly until?: Date;
}

/** The index stores these facts about an event, so that it finds exactly what `passes` lets through. */
export interface Facets {
  /** This is null for the core's workers, which write most events and change their ids at each start. */
  readonly actorId: string | null;
  readonly deviceId: string | null;
  readonly tool: string | null;
}

export const NAME_PATTERN = String.raw`[\w.-]{1,256}`;
const NAME = new RegExp(`^${NAME_PATTERN}$`);

/** An agent can propose any text as a tool's name, and only what could be a name is indexed. */
export function nameOrNull(value: unknown): string | null {
  return typeof value === 'string' && NAME.test(value) ? value : null;
}

export function facetsOf({ actor, data }: Envelope): Facets {
  const { deviceId, device, tool } = isJsonObject(data) ? data : {};
  return {
    actorId: actor?.kind === 'worker' ? null : nameOrNull(actor?.id),
    deviceId: nameOrNull(isJsonObject(device) ? device.id : deviceId),
    tool: nameOrNull(tool),
  };
}

export function keepsEverything(filter: Filter): boolean {
  return Object.values(filter).every((value) => value === undefined || value === null);
}

export function passes(filter: Filter, event: Envelope): boolean {
  const { selection, principalId, sessionId, deviceId, actorIds, types, tools } = filter;
  const { since, until } = filter;
  const { actorId, deviceId: namedDeviceId, tool } = facetsOf(event);
  return (
    isSelected(selection, event) &&
    (principalId === undefined || event.principalId === principalId) &&
    (sessionId === undefined || event.stream === `session-${sessionId}`) &&
    (deviceId === undefined || deviceId === actorId || deviceId === namedDeviceId) &&
    (!actorIds || (actorId !== null && actorIds.includes(actorId))) &&
    (!types || types.some((pattern) => matches(event.type, pattern))) &&
    (!tools || (tool !== null && tools.some((pattern) => matchesTool(tool, pattern)))) &&
    (!since || Date.parse(event.at) >= since.getTime()) &&
    (!until || Date.parse(event.at) <= until.getTime())
  );
}

function matches(name: string, pattern: string): boolean {
  return pattern.endsWith('*') ? name.startsWith(pattern.slice(0, -1)) : name === pattern;
}

function matchesTool(tool: string, pattern: string): boolean {
  return matches(tool, pattern) || tool.split('.').at(-1) === pattern;
}

/** Lists the streams that the filter names, each of which must exist. */
export function streamsNamedBy({ sessionId, selection }: Filter): readonly string[] {
  return sessionId === undefined ? (selection?.streams ?? []) : [`session-${sessionId}`];
}
