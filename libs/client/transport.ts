import { MAX_PAGE_ITEMS } from '#libs/contracts/vocabulary';
import { backoff, pause, abortScope } from '#libs/platform/concurrency';
import { ApiError, Unreachable, isTransient } from './errors';
import type { Answer, Body, ItemOf, Method, PathFor, Query } from './routes';

export interface ClientOptions {
  /** A request that is safe to repeat is retried for this long. The default is 30 s. */
  readonly retryForMs?: number;
  /** One attempt may take this long. The default is 40 s. */
  readonly timeoutMs?: number;
}

export interface RequestOptions<B = never, Q = never> {
  /** This fills in the path's parameter. */
  readonly id?: string;
  readonly query?: Q;
  readonly body?: B;
  readonly idempotencyKey?: string;
  /** Says whether a repeat does no harm. The default is true, except for a POST without a key. */
  readonly repeatable?: boolean;
  readonly signal?: AbortSignal;
}

/** Such a body is sent as it is. Browsers can always send a `Blob`, but a stream only over HTTP/2. */
export type FileContent = Blob | Uint8Array<ArrayBuffer> | ReadableStream<Uint8Array>;

interface FetchOptions extends RequestOptions<unknown, unknown> {
  /** This is sent in place of `body`. */
  readonly file?: FileContent;
  readonly headers?: Readonly<Record<string, string>>;
}

/** Calls any route, typed by its method and path. */
export class Transport {
  readonly url: string;
  private readonly retryForMs: number;
  private readonly timeoutMs: number;

  constructor(
    url: string,
    readonly token?: string,
    { retryForMs = 30_000, timeoutMs = 40_000 }: ClientOptions = {},
  ) {
    if (!/^https?:\/\/./.test(url))
      throw new Error("The server's URL must start with http:// or https://.");
    // `fetch` would refuse such a header with an error that quotes the token.
    if (token && !/^[\x21-\x7e]+$/.test(token))
      throw new Error('The token holds characters that no token has.');
    this.url = url.replace(/\/+$/, '');
    this.retryForMs = retryForMs;
    this.timeoutMs = timeoutMs;
  }

  async request<M extends Method, P extends PathFor<M>>(
    method: M,
    path: P,
    options: RequestOptions<Body<M, P>, Query<M, P>> = {},
  ): Promise<Answer<M, P>> {
    const { idempotencyKey, signal } = options;
    const repeatable = options.repeatable ?? (method !== 'post' || idempotencyKey !== undefined);
    const giveUpAt = Date.now() + (repeatable ? this.retryForMs : 0);
    for (let failures = 0; ; failures += 1) {
      try {
        return (await this.once(method, path, options)) as Answer<M, P>;
      } catch (error) {
        signal?.throwIfAborted();
        const askedMs = error instanceof ApiError ? error.retryAfterSeconds * 1000 : 0;
        const waitMs = Math.max(askedMs, backoff(failures, 100, 2000));
        if (!isTransient(error) || Date.now() + waitMs > giveUpAt) throw error;
        await pause(waitMs, signal);
      }
    }
  }

  async list<P extends PathFor<'get'>>(
    path: P,
    {
      limit = Infinity,
      ...options
    }: RequestOptions<never, Query<'get', P>> & { limit?: number } = {},
  ): Promise<ItemOf<P>[]> {
    const items: ItemOf<P>[] = [];
    let cursor: string | undefined;
    do {
      const page = { limit: Math.min(limit - items.length, MAX_PAGE_ITEMS), cursor };
      const query = { ...(options.query as object), ...page } as unknown as Query<'get', P>;
      const answer = (await this.request('get', path, { ...options, query })) as {
        items: ItemOf<P>[];
        nextCursor: string | null;
      };
      items.push(...answer.items);
      cursor = answer.nextCursor ?? undefined;
    } while (cursor && items.length < limit);
    return items;
  }

  /** Makes one attempt. It resolves only with a successful response, whose body is still unread. */
  async fetch(
    method: Method,
    path: string,
    { id = '', query, body, file, headers: own, idempotencyKey, signal }: FetchOptions,
  ): Promise<Response> {
    const fields = Object.entries(query ?? {}).filter(([, value]) => value !== undefined);
    const search = new URLSearchParams(fields as [string, string][]).toString();
    const address = `${this.url}${path.replace(/\{\w+\}/, () => encodeURIComponent(id))}${search && `?${search}`}`;
    const headers = {
      ...own,
      ...(this.token && { authorization: `Bearer ${this.token}` }),
      ...(body !== undefined && { 'content-type': 'application/json' }),
      ...(idempotencyKey !== undefined && { 'idempotency-key': idempotencyKey }),
    };
    const init = {
      method: method.toUpperCase(),
      headers: new Headers(headers),
      body: JSON.stringify(body),
      // To be able to follow a redirect, `fetch` would keep a copy of all that it sends.
      ...(file && { body: file, duplex: 'half' as const, redirect: 'error' as const }),
      signal,
    };
    const response = await fetch(address, init).catch(this.unreachable);
    if (!response.ok) throw await ApiError.from(response);
    return response;
  }

  private async once(
    method: Method,
    path: string,
    options: RequestOptions<unknown, unknown>,
  ): Promise<unknown> {
    const { signal, end } = abortScope(options.signal);
    const timeout = setTimeout(end, this.timeoutMs);
    try {
      const response = await this.fetch(method, path, { ...options, signal });
      const text = await response.text().catch(this.unreachable);
      return response.status === 204 ? undefined : this.parse(text);
    } finally {
      clearTimeout(timeout);
      end();
    }
  }

  private parse(text: string): unknown {
    try {
      return JSON.parse(text);
    } catch {
      throw new Error(`What answers at ${this.url} is not a Throughline server.`);
    }
  }

  private readonly unreachable = (error: unknown): never => {
    throw new Unreachable(this.url, error);
  };
}

/** `randomUUID` is missing on a page that is served over plain HTTP. */
export function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}
