import type { Header } from 'postal-mime';
import { isResultOf, parseResults, type AuthenticationResults } from './authentication-results';
import type { MailConfig, MailProvider } from './settings';

export type Receiver = Pick<MailConfig, 'address' | 'provider' | 'authservId'>;

/**
 * Picks the results that the receiver wrote. A sender can write the same headers, but only below
 * the receiver's, so each layout starts at the top and knows where the receiver's headers end.
 */
type Layout = (headers: readonly Header[]) => AuthenticationResults[];

/** No receiver writes these, so the sender's headers have begun at the first of them. */
const AUTHORS_HEADERS = ['from', 'sender', 'reply-to', 'to', 'cc', 'subject', 'date', 'message-id'];

const LAYOUTS: Record<MailProvider, Layout> = {
  gmail: topmostOf('mx.google.com'),

  // Fastmail writes several headers under the name of one of its hosts, all above its own Received line.
  fastmail(headers) {
    const block = topmostBlock(aboveAuthors(headers));
    const host = block[0]?.authservId;
    if (!host?.endsWith('.messagingengine.com')) return [];
    return block.filter(({ authservId }) => authservId === host);
  },

  // iCloud writes a header for each check. Only their order separates them from the sender's.
  icloud(headers) {
    const block = topmostBlock(aboveAuthors(headers));
    for (const earlier of ['bimi.icloud.com', 'arc.icloud.com'])
      if (block[0]?.authservId === earlier) block.shift();
    return block[0]?.authservId === 'dmarc.icloud.com' ? [block[0]] : [];
  },

  // Microsoft's header is the topmost only in mail from outside, which it marks as anonymous.
  microsoft(headers) {
    const origins = exchangeOriginsOf(headers);
    if (origins.length === 0 || origins.some((origin) => origin !== 'anonymous')) return [];
    return topmostOf(undefined, 'mx.microsoft.com')(headers).flatMap(inMicrosoftsOrder);
  },
};

/** Returns why the mail cannot be trusted to come from that domain, or undefined if our receiver confirms it. */
export function authenticationProblem(
  headers: readonly Header[],
  domain: string,
  { address, provider, authservId }: Receiver,
): string | undefined {
  if (provider === 'microsoft' && isInternal(headers)) {
    return address.endsWith(`@${domain}`)
      ? undefined
      : "It comes from within the organisation, where Microsoft checks no DMARC, and not from the assistant's own domain.";
  }
  const own = (provider ? LAYOUTS[provider] : topmostOf(authservId))(headers);
  if (own.length === 0)
    return `Its topmost Authentication-Results are not those of ${provider ?? authservId ?? ''}.`;
  const [dmarc, another] = own.flatMap(({ results }) =>
    results.filter((result) => isResultOf('dmarc', result)),
  );
  if (another || own.some(({ isWellFormed }) => !isWellFormed))
    return "The receiver's Authentication-Results are ambiguous.";
  if (!dmarc) return 'The receiver gave no DMARC result. Its domain may have no DMARC record.';
  const verdict = /^dmarc(?:\/1)?=([a-z]{1,16})$/.exec(dmarc[0] ?? '')?.[1] ?? 'unreadable';
  if (verdict !== 'pass') return `Its DMARC result is "${verdict}", and not "pass".`;
  return dmarc.includes(`header.from=${domain}`)
    ? undefined
    : 'DMARC passed for another domain than that of its author.';
}

function topmostOf(...authservIds: (string | undefined)[]): Layout {
  return (headers) => {
    const [topmost] = topmostBlock(headers);
    return topmost && authservIds.includes(topmost.authservId) ? [topmost] : [];
  };
}

/**
 * Microsoft writes SPF, DKIM and DMARC in this order. The envelope's address stands in the first,
 * so a DMARC result before the last DKIM result may be the sender's.
 */
function inMicrosoftsOrder(header: AuthenticationResults): AuthenticationResults[] {
  const { results, isWellFormed } = header;
  const lastDkim = results.findLastIndex((result) => isResultOf('dkim', result));
  if (!isResultOf('spf', results[0] ?? []) || lastDkim < 0) return [];
  const isDmarcEarly = results.slice(0, lastDkim).some((result) => isResultOf('dmarc', result));
  return [{ ...header, isWellFormed: isWellFormed && !isDmarcEarly }];
}

function aboveAuthors(headers: readonly Header[]): readonly Header[] {
  const first = headers.findIndex(({ key }) => AUTHORS_HEADERS.includes(key));
  return first < 0 ? headers : headers.slice(0, first);
}

/** Returns the topmost results, and those that follow them before the next Received line. */
function topmostBlock(headers: readonly Header[]): AuthenticationResults[] {
  const block: AuthenticationResults[] = [];
  for (const { key, value } of headers) {
    if (key === 'authentication-results') block.push(parseResults(value));
    else if (key === 'received' && block.length > 0) break;
  }
  return block;
}

/**
 * Exchange runs no DMARC check on mail between the signed-in users of one organisation, and marks
 * it as internal, beside the server that vouches for that and a Received line. It removes that mark
 * from outside mail, which also gets its own mark and an SPF result, so a sender's mark would have
 * to get past all three.
 */
function isInternal(headers: readonly Header[]): boolean {
  const [topmost] = topmostBlock(headers);
  const isFromOutside = topmost?.results.some((result) => isResultOf('spf', result));
  const isDelivered = ['received', 'x-ms-exchange-organization-authsource'].every((name) =>
    headers.some(({ key }) => key === name),
  );
  return isDelivered && !isFromOutside && exchangeOriginsOf(headers).join() === 'internal';
}

function exchangeOriginsOf(headers: readonly Header[]): string[] {
  return headers
    .filter(({ key }) => key === 'x-ms-exchange-organization-authas')
    .map(({ value }) => value.toLowerCase());
}
