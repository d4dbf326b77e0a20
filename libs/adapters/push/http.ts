import type { LookupAddress } from 'node:dns';
import { request as plainRequest, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import { request as secureRequest } from 'node:https';
import { retryAfterMs } from '#libs/platform/concurrency';
import type { AddressGuard } from './address-guard';
import { DeadTarget, PushFailed } from './transport';

const MAX_REDIRECTS = 3;
const REDIRECTS = [301, 302, 307, 308];

interface Post {
  readonly url: string;
  readonly headers: OutgoingHttpHeaders;
  readonly body: string | Buffer;
  readonly gone: readonly number[];
}

/** Posts to a URL that a user gave. The guard checks each redirect, and no response body is read. */
export async function post(guard: AddressGuard, request: Post, signal: AbortSignal): Promise<void> {
  const { url, headers, body, gone } = request;
  const first = new URL(url);
  const { authorization: _, ...withoutToken } = headers;
  for (let hop = first, redirects = 0; redirects <= MAX_REDIRECTS; redirects += 1) {
    const addresses = await guard.addressesOf(hop);
    const sent = hop.origin === first.origin ? headers : withoutToken;
    const response = await exchange(hop, addresses, { headers: sent, body }, signal);
    const { statusCode: status = 0, headers: answer } = response;
    if (status >= 200 && status < 300) return;
    if (gone.includes(status)) throw new DeadTarget(`The service answered ${status}.`);
    if (!REDIRECTS.includes(status) || !answer.location)
      throw failureOf(status, answer['retry-after']);
    hop = new URL(answer.location, hop);
  }
  throw new PushFailed('The service redirects too often.');
}

export function failureOf(status: number, retryAfter: string | null | undefined): PushFailed {
  const seconds = Math.max(0, retryAfterMs(retryAfter) ?? 0) / 1000;
  return new PushFailed(`The service answered ${status}.`, seconds);
}

function exchange(
  url: URL,
  addresses: LookupAddress[],
  { headers, body }: Pick<Post, 'headers' | 'body'>,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    (url.protocol === 'https:' ? secureRequest : plainRequest)(url, {
      method: 'POST',
      headers: { 'user-agent': 'throughline', ...headers },
      signal,
      // A pooled connection would go to an address that was checked for another request.
      agent: false,
      lookup: (_, { all }, answer) => {
        const [first] = addresses;
        process.nextTick(answer, null, all ? addresses : first?.address, first?.family);
      },
    })
      .on('response', (response) => {
        resolve(response);
        response.destroy();
      })
      .on('error', reject)
      .end(body);
  });
}
