import type { Header } from 'postal-mime';

/**
 * Whether our own receiver found that DMARC passes for the domain (RFC 8601). A sender can write
 * such a header too, but only below the receiver's, so only the topmost counts.
 */
export function passesDmarc(
  headers: readonly Header[],
  authservId: string,
  domain: string,
): boolean {
  const topmost = headers.find(({ key }) => key === 'authentication-results');
  const [receiver, ...results] = clausesOf(topmost?.value ?? '');
  const [dmarc, another] = results.filter(([method]) => /^dmarc[=/]/.test(method ?? ''));
  if (receiver?.[0] !== authservId || !dmarc || another) return false;
  return /^dmarc(\/1)?=pass$/.test(dmarc[0] ?? '') && dmarc.includes(`header.from=${domain}`);
}

/** The words of each clause. Comments and quoted text can be the sender's, and so part nothing. */
function clausesOf(value: string): string[][] {
  let plain = '';
  let depth = 0;
  let isQuoted = false;
  for (const token of value.toLowerCase().match(/\\.|[^\\]/gs) ?? []) {
    if (token === '"' && depth === 0) isQuoted = !isQuoted;
    else if (isQuoted) plain += /^[\w.-]$/.test(token) ? token : '?';
    else if (token === '(') depth += 1;
    else if (token === ')') depth = Math.max(0, depth - 1);
    else if (depth === 0) plain += token;
  }
  return plain
    .split(';')
    .map((clause) => clause.replace(/\s+/g, ' ').replace(/ ?= ?/g, '=').trim().split(' '));
}
