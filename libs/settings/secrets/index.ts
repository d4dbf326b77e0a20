import { isJsonObject, type Json } from '#libs/platform/json';
import type { McpEndpoint } from '../mcp/server-config';

const SECRET_NAME = /key|token|secret|pass|credential|auth|cookie/i;

/** A shorter value would be found in any text. */
const MIN_LENGTH = 8;

/** Matches the token of any key or device, even if its end was cut off. */
const OWN_TOKEN = /tl[kd]_[0-9a-f]{24}_[0-9a-f]{24}_[0-9a-f]{1,64}/g;

export const SECRET_MARKER = '[secret]';

export type Redact = (text: string) => string;

/** Makes a function that takes these secrets, and every token of ours, out of a text. */
export function redactorOf(secrets: readonly string[]): Redact {
  // Tools often answer with JSON, so escaped forms count too. A longer secret may hold a shorter one.
  const forms = secrets
    .filter((secret) => secret.length >= MIN_LENGTH)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)])
    .map(withoutTokens)
    .sort((a, b) => b.length - a.length);
  return (text) =>
    forms.reduce((rest, form) => rest.replaceAll(form, SECRET_MARKER), withoutTokens(text));
}

/** Tokens go first, since removing a secret that is a part of a token would disguise the rest. */
function withoutTokens(text: string): string {
  return text.replace(OWN_TOKEN, SECRET_MARKER);
}

/** Makes a function that also takes a server's credentials out of a text. Servers quote them back. */
export function redactorFor(server: Partial<McpEndpoint>): Redact {
  const { values, passwords } = credentialsOf(server);
  const redact = redactorOf([...values, ...passwords]);
  return (text) =>
    passwords.reduce(
      (rest, password) => rest.replaceAll(`:${password}@`, `:${SECRET_MARKER}@`),
      redact(text),
    );
}

/** Returns the values whose names suggest a credential, and the passwords in URLs. */
export function credentialsOf(
  server: Partial<McpEndpoint>,
): Record<'values' | 'passwords', string[]> {
  const { env = {}, headers = {}, url, args = [] } = server;
  const query = url !== undefined && URL.canParse(url) ? [...new URL(url).searchParams] : [];
  const flags = args.map((arg, n): [string, string] => {
    const [, flag, value] = /^(--?[\w-]+)=(.*)$/s.exec(arg) ?? [];
    return flag && value ? [flag, value] : [/^--?[\w-]+$/.exec(args[n - 1] ?? '')?.[0] ?? '', arg];
  });
  const named = [...Object.entries(env), ...Object.entries(headers), ...query, ...flags];
  const passwords = [url ?? '', ...named.map(([, value]) => value)].map(passwordIn).filter(Boolean);
  const values = named.flatMap(([name, value]) =>
    SECRET_NAME.test(name) ? [value, value.replace(/^\w+ /, '')] : [],
  );
  return { values, passwords };
}

export function inTurn(...redactors: readonly Redact[]): Redact {
  return (text) => redactors.reduce((rest, redact) => redact(rest), text);
}

function passwordIn(text: string): string {
  return URL.canParse(text) ? new URL(text).password : '';
}

/** Redacts every string in a value, its keys included. */
export function redacted<T extends Json>(value: T, redact: Redact): T {
  // Copying a wide value takes as much memory again, and most values hold no secret.
  return someText(value, (text) => redact(text) !== text) ? (mapTexts(value, redact) as T) : value;
}

/** Tells whether any text of a value, or any of its keys, passes the test. */
export function someText(value: Json | undefined, test: (text: string) => boolean): boolean {
  if (typeof value === 'string') return test(value);
  if (Array.isArray(value)) return value.some((item: Json) => someText(item, test));
  return (
    isJsonObject(value) && Object.keys(value).some((key) => test(key) || someText(value[key], test))
  );
}

function mapTexts(value: Json, map: Redact): Json {
  if (typeof value === 'string') return map(value);
  if (Array.isArray(value)) return value.map((item: Json) => mapTexts(item, map));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [map(key), mapTexts(item, map)]),
  );
}

/** Redacts one part of a longer text, so that a secret which lies across its edge is found too. */
export function redactedPart(
  { before, text, after }: Readonly<Record<'before' | 'text' | 'after', string>>,
  redact: Redact,
): string {
  const [whole, head, tail] = [redact(before + text + after), redact(before), redact(after)];
  let [start, end] = [0, whole.length];
  while (start < head.length && whole[start] === head[start]) start += 1;
  for (let at = tail.length; at > 0 && end > start && whole[end - 1] === tail[at - 1]; at -= 1)
    end -= 1;
  return whole.slice(start, end);
}
