// An event is declared once. Its type, its catalogue, the OpenAPI document, the client's types and
// the reference page all come from that declaration. Nothing parses a stored event with its schema.
import { z } from 'zod';

export type Infer<Schema extends z.ZodType> = Readonly<z.infer<Schema>>;

interface EventVersion<Data extends z.ZodType = z.ZodType> {
  readonly description: string;
  readonly data: Data;
}

/** An earlier version is no longer written, but is still stored. */
interface EarlierVersion extends EventVersion {
  /** Turns this version's data into that of the next. */
  readonly upcast: (data: never) => object;
}

export interface EventDeclaration<
  Data extends z.ZodType<object> = z.ZodType<object>,
> extends EventVersion<Data> {
  /** The oldest comes first, so an event that never changed has none and is at version 1. */
  readonly earlier: readonly EarlierVersion[];
}

type EventDeclarations = Readonly<Record<string, EventDeclaration>>;

export interface StreamDeclaration<Events extends EventDeclarations = EventDeclarations> {
  /** The name has a form such as `session-<id>`. */
  readonly name: string;
  readonly description: string;
  readonly events: Events;
}

export type EventOf<Stream extends StreamDeclaration> = {
  [Type in keyof Stream['events']]: { type: Type; data: Infer<Stream['events'][Type]['data']> };
}[keyof Stream['events']];

export type DataOf<
  Event extends { type: string; data: object },
  Type extends Event['type'],
> = Extract<Event, { type: Type }>['data'];

export type Without<Data, Field extends string> = Data extends object ? Omit<Data, Field> : never;

const streams: StreamDeclaration[] = [];

export function declareStream<Events extends EventDeclarations>(
  name: string,
  description: string,
  events: Events,
): StreamDeclaration<Events> {
  const stream = { name, description, events };
  streams.push(stream);
  return stream;
}

/** Lists the streams that the modules loaded so far have declared, by name. */
export function declaredStreams(): StreamDeclaration[] {
  return streams.toSorted((a, b) => (a.name < b.name ? -1 : 1));
}

export function event<Data extends z.ZodType<object>>(
  description: string,
  data: Data,
  ...earlier: EarlierVersion[]
): EventDeclaration<Data>;
export function event<Shape extends z.ZodRawShape>(
  description: string,
  data: Shape,
  ...earlier: EarlierVersion[]
): EventDeclaration<z.ZodObject<Shape>>;
export function event(
  description: string,
  data: z.ZodType<object> | z.ZodRawShape,
  ...earlier: EarlierVersion[]
): EventDeclaration {
  return { description, data: data instanceof z.ZodType ? data : z.object(data), earlier };
}

export function earlierVersion<Data extends z.ZodType>(
  description: string,
  data: Data,
  upcast: (data: Infer<Data>) => object,
): EarlierVersion {
  return { description, data, upcast };
}

/** Version n is at index n - 1, and the last is the current one. */
export function versionsOf(declaration: EventDeclaration): EventVersion[] {
  return [...declaration.earlier, declaration];
}
