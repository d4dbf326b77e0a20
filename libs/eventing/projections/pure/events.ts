import { declaredStreams, type EventDeclaration } from '#libs/contracts';
import { Catalogue, type DomainEvent } from '../../store/catalogue';
import type { Envelope } from '../../store/envelope';

/**
 * Returns a function that gives any event as a user's projection sees it: in its current version,
 * and frozen throughout. It freezes the data that it is given, so copy an event that others use.
 */
export function eventReader(): (envelope: Envelope) => Envelope {
  const events: Record<string, EventDeclaration> = {};
  for (const stream of declaredStreams()) Object.assign(events, stream.events);
  const { read } = new Catalogue<DomainEvent>({ name: '', description: '', events });
  return (envelope) => frozen(read(envelope) ?? envelope);
}

/** Leaves out what the tombstones erase. Their streams may not have been truncated yet. */
export function withoutErased(
  events: readonly Envelope[],
  tombstones: ReadonlyMap<string, number>,
): readonly Envelope[] {
  if (tombstones.size === 0) return events;
  return events.filter(({ stream, revision }) => revision >= (tombstones.get(stream) ?? 0));
}

function frozen<Value>(value: Value): Value {
  if (typeof value !== 'object' || value === null) return value;
  for (const key in value) frozen(value[key]);
  return Object.freeze(value);
}
