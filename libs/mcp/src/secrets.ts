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
  const secrets = [
    ...named.flatMap(([name, value]) =>
      SECRET_NAME.test(name) ? [value, value.replace(/^\w+ /, '')] : [],
    ),
    ...[url ?? '', ...named.map(([, value]) => value)].map(passwordIn),
  ].filter((secret) => secret.length >= MIN_LENGTH);
  return (text) => secrets.reduce((rest, secret) => rest.replaceAll(secret, '[secret]'), text);
}

function passwordIn(text: string): string {
  return URL.canParse(text) ? new URL(text).password : '';
}
