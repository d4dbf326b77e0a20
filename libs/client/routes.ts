// These types derive from `openapi.ts`, which is generated from the server.
import type { components, paths } from './openapi';

export type Schemas = components['schemas'];
export type Method = 'get' | 'post' | 'put' | 'patch' | 'delete';

export type PathFor<M extends Method> = {
  [P in keyof paths]: undefined extends paths[P][M] ? never : P;
}[keyof paths];

type JsonIn<T> = T extends { content: { 'application/json': infer Json } } ? Json : undefined;

export type Answer<M extends Method, P extends keyof paths> = paths[P][M] extends {
  responses: infer Responses;
}
  ? JsonIn<Responses[keyof Responses & (200 | 201 | 202 | 204)]>
  : never;

export type Body<M extends Method, P extends keyof paths> = paths[P][M] extends {
  requestBody?: infer Request;
}
  ? JsonIn<NonNullable<Request>>
  : never;

export type Query<M extends Method, P extends keyof paths> = paths[P][M] extends {
  parameters: { query?: infer Fields };
}
  ? NonNullable<Fields>
  : never;

/** The routes promise only an envelope, since later releases add types of event. */
type Tagged<Item> = Item extends Schemas['Envelope'] ? Schemas['StoredEvent'] : Item;

export type ItemOf<P extends keyof paths> =
  Answer<'get', P> extends { items: readonly (infer Item)[] } ? Tagged<Item> : never;
