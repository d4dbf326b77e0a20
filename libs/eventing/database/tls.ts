import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import type { ConnectionOptions, SecureVersion } from 'node:tls';
import { parse } from 'pg-connection-string';
import { messageOf } from '#libs/platform/logging';
import { CannotConnect, type Parameters } from './connection-url';

/** Each `sslmode` makes these attempts, in order. Only pg knows the mode `no-verify`. */
const ATTEMPTS = new Map([
  ['disable', ['disable']],
  ['allow', ['disable', 'require']],
  ['prefer', ['require', 'disable']],
  ['require', ['require']],
  ['no-verify', ['require']],
  ['verify-ca', ['verify-ca']],
  ['verify-full', ['verify-full']],
]);

export type Tls = () => ConnectionOptions;

/** Lists the ways to secure a TCP connection, in the order to try. Undefined means no TLS. */
export function tlsAttempts(
  parameters: Parameters,
  variables: NodeJS.ProcessEnv,
): (Tls | undefined)[] {
  const { sslmode = 'prefer' } = parameters;
  const trustsNode = parameters.sslrootcert === 'system';
  const mode = trustsNode && sslmode !== 'disable' ? 'verify-full' : sslmode;
  const attempts = ATTEMPTS.get(mode);
  if (!attempts) {
    throw new CannotConnect(
      `There is no sslmode ${JSON.stringify(mode)}.`,
      'Use disable, allow, prefer, require, verify-ca or verify-full.',
    );
  }
  const usual = (name: string): string | undefined => usualFile(name, variables);
  const sslrootcert =
    trustsNode || mode === 'no-verify' ? undefined : (parameters.sslrootcert ?? usual('root.crt'));
  const sslcert = parameters.sslcert ?? usual('postgresql.crt');
  const files = {
    sslrootcert,
    sslcert,
    sslkey: sslcert && (parameters.sslkey ?? usual('postgresql.key')),
    sslcrl: sslrootcert && (parameters.sslcrl ?? usual('root.crl')),
  };
  return attempts.map((attempt) => {
    if (attempt === 'disable') return undefined;
    // A public authority signs for anybody, so its signature counts only with the host's name.
    const needsName = attempt === 'verify-ca' && !sslrootcert;
    return rereading(() =>
      optionsFor({ ...files, sslmode: needsName ? 'verify-full' : attempt }, parameters),
    );
  });
}

/** Certificates may be renewed while we run. If a file is unreadable, we keep the last options. */
function rereading(read: () => ConnectionOptions): Tls {
  let last = read();
  return () => {
    try {
      return (last = read());
    } catch {
      return last;
    }
  };
}

function optionsFor({ sslcrl, ...chosen }: Parameters, given: Parameters): ConnectionOptions {
  const query = new URLSearchParams(
    Object.entries(chosen).map(([name, it = '']): [string, string] => [name, it]),
  );
  try {
    return {
      ...(parse(`postgres://?${query.toString()}`, { useLibpqCompat: true }).ssl as object),
      crl: sslcrl && readFileSync(sslcrl),
      passphrase: given.sslpassword,
      minVersion: given.ssl_min_protocol_version as SecureVersion | undefined,
      maxVersion: given.ssl_max_protocol_version as SecureVersion | undefined,
    };
  } catch (error) {
    throw new CannotConnect(
      `A file for TLS cannot be read: ${messageOf(error)}.`,
      'Correct the path in sslrootcert, sslcert, sslkey or sslcrl.',
    );
  }
}

function usualFile(name: string, { HOME, APPDATA }: NodeJS.ProcessEnv): string | undefined {
  const [home, folder] =
    process.platform === 'win32' ? [APPDATA, 'postgresql'] : [HOME, '.postgresql'];
  const file = home && path.join(home, folder, name);
  return file && existsSync(file) ? file : undefined;
}
