import { isJsonObject, type Json } from '#libs/json';
import type { Reach } from './server-config';

const SECRET_NAME = /key|token|secret|pass|credential|auth|cookie/i;

/** A shorter value would be found in any text. */
const MIN_LENGTH = 8;

/** Makes a function that takes a server's credentials out of what it says. Servers quote them back. */
export function redactorFor({ env, headers, url, args }: Reach): (text: string) => string {
  const query = url !== undefined && URL.canParse(url) ? [...new URL(url).searchParams] : [];
  const flags = args.map((arg, n): [string, string] => {
    const [, flag, value] = /^(--?[\w-]+)=(.*)$/s.exec(arg) ?? [];
    return flag && value ? [flag, value] : [/^--?[\w-]+$/.exec(args[n - 1] ?? '')?.[0] ?? '', arg];
  });
  const named = [...Object.entries(env), ...Object.entries(headers), ...query, ...flags];
  const passwords = [url ?? '', ...named.map(([, value]) => value)].map(passwordIn).filter(Boolean);
  const secrets = [
    ...named.flatMap(([name, value]) =>
      SECRET_NAME.test(name) ? [value, value.replace(/^\w+ /, '')] : [],
    ),
    ...passwords,
  ].filter((secret) => secret.length >= MIN_LENGTH);
  // Many servers answer with JSON inside a text.
  const forms = secrets.flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]);
  return (text) =>
    passwords.reduce(
      (rest, password) => rest.replaceAll(`:${password}@`, ':[secret]@'),
      forms.reduce((rest, form) => rest.replaceAll(form, '[secret]'), text),
    );
}

function passwordIn(text: string): string {
  return URL.canParse(text) ? new URL(text).password : '';
}

/** In every text of a value, its keys included. */
export function redacted<T extends Json>(value: T, redact: (text: string) => string): T {
  const inner = (it: Json): Json => redacted(it, redact);
  if (typeof value === 'string') return redact(value) as T;
  if (Array.isArray(value)) return value.map(inner) as Json as T;
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, it]) => [redact(key), inner(it)]),
  ) as T;
}
