import { MAX_PAGE_ITEMS } from '#libs/protocol';
import { ApiError, Unreachable } from './errors';

const TIMEOUT_MS = 30_000;

export class Transport {
  constructor(
    readonly url: string,
    private readonly token: string | undefined,
  ) {
    // `fetch` would refuse such a header with an error that quotes the token.
    if (token && !/^[\x21-\x7e]+$/.test(token))
      throw new Error('The token holds characters that no token has.');
  }

  /** Resolves only with a successful answer. */
  async fetch(
    path: string,
    init: Omit<RequestInit, 'headers'> & { headers?: Record<string, string> },
  ): Promise<Response> {
    const headers = {
      ...init.headers,
      ...(this.token && { authorization: `Bearer ${this.token}` }),
    };
    const response = await fetch(`${this.url}/v1${path}`, { ...init, headers }).catch(
      (error: unknown) => {
        throw new Unreachable(this.url, error);
      },
    );
    if (!response.ok) throw await ApiError.from(response);
    return response;
  }

  async json<Answer>(method: 'GET' | 'POST' | 'PUT', path: string, body?: object): Promise<Answer> {
    const response = await this.fetch(path, {
      method,
      signal: AbortSignal.timeout(TIMEOUT_MS),
      ...(body && { body: JSON.stringify(body), headers: { 'content-type': 'application/json' } }),
    });
    return (await response.json().catch(() => {
      throw new Error(`What answers at ${this.url} is not a Throughline server.`);
    })) as Answer;
  }

  /** Reads page after page, up to `limit` items. */
  async list<Item>(
    path: string,
    filter: Record<string, string> = {},
    limit = Infinity,
  ): Promise<Item[]> {
    const items: Item[] = [];
    let cursor: string | null = null;
    do {
      const query = new URLSearchParams({
        ...filter,
        limit: String(Math.min(limit - items.length, MAX_PAGE_ITEMS)),
      });
      if (cursor) query.set('cursor', cursor);
      const page: { items: Item[]; nextCursor: string | null } = await this.json(
        'GET',
        `${path}?${query.toString()}`,
      );
      items.push(...page.items);
      cursor = page.nextCursor;
    } while (cursor && items.length < limit);
    return items;
  }
}

/** A path whose interpolated ids stay single segments. */
export function route(parts: TemplateStringsArray, ...ids: string[]): string {
  return String.raw({ raw: parts }, ...ids.map((id) => encodeURIComponent(id)));
}
