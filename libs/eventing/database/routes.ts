import { existsSync } from 'node:fs';
import { isIP, isIPv6 } from 'node:net';
import { userInfo } from 'node:os';
import type pg from 'pg';
import { CannotConnect, parametersOf, type Parameters } from './connection-url';
import { tlsAttempts, type Tls } from './tls';
import { assertSupported } from './unsupported';

const CONNECT_SECONDS = 5;

/** The builds of libpq look for the server's socket in these folders. */
const SOCKET_FOLDERS = ['/var/run/postgresql', '/tmp'];

const PASSED_ON = [
  'application_name',
  'options',
  'statement_timeout',
  'lock_timeout',
  'query_timeout',
  'idle_in_transaction_session_timeout',
];

/** A route is one way to reach the database: a host, with or without TLS. */
export interface Route {
  /** This is a host and port, or the path of a socket. */
  readonly address: string;
  readonly config: pg.ClientConfig & { readonly host: string };
  /** The password file lists the route under this host. */
  readonly name: string;
  readonly tls: Tls | undefined;
  readonly requiresChannelBinding: boolean;
  /** This is true if the URL has several hosts, of which only the primary will do. */
  readonly mayBeStandby: boolean;
}

interface Host {
  readonly host: string;
  readonly port: number;
  /** If `hostaddr` gives the address, the certificate and the password file must have this name. */
  readonly name?: string;
}

/** Lists the routes that a URL allows, in the order in which libpq would try them. */
export function routesOf(url: string, variables: NodeJS.ProcessEnv): Route[] {
  const parameters = parametersOf(url, variables);
  assertSupported(parameters, variables);
  const hosts = hostsOf(parameters);
  const common = configOf(parameters);
  const isDirect = parameters.sslnegotiation === 'direct';
  return hosts.flatMap(({ host, port, name }) => {
    const isSocket = host.startsWith('/');
    const attempts = isSocket ? [undefined] : tlsAttempts(parameters, variables);
    const identity = name && { host: name, servername: isIP(name) ? undefined : name };
    return attempts.map((tls) => ({
      address: isSocket ? socketIn(host, port) : `${isIPv6(host) ? `[${host}]` : host}:${port}`,
      config: {
        ...common,
        host,
        port,
        sslnegotiation: tls && isDirect ? 'direct' : 'postgres',
      },
      name: name ?? host,
      tls: tls && (() => ({ ...tls(), ...identity })),
      requiresChannelBinding: parameters.channel_binding === 'require',
      mayBeStandby: hosts.length > 1,
    }));
  });
}

function hostsOf({ host = '', hostaddr = '', port = '' }: Parameters): Host[] {
  const [names, addresses, ports] = [host.split(','), hostaddr.split(','), port.split(',')];
  const length = Math.max(names.length, addresses.length);
  if ((ports.length > 1 && ports.length !== length) || ports.some((it) => !isPort(it))) {
    throw new CannotConnect(
      'The ports in the URL do not fit its hosts.',
      'Give one port from 1 to 65535 for all hosts, or one for each.',
    );
  }
  return Array.from({ length }, (_, n): Host[] => {
    const [name, address] = [names[n], addresses[n]];
    const port = Number(ports[n] ?? ports[0]) || 5432;
    if (address) return [{ host: address, port, ...(name && { name }) }];
    if (name?.startsWith('@'))
      throw new CannotConnect('An abstract socket is not supported.', 'Name a socket directory.');
    if (name) return [{ host: name, port }];
    const folders = SOCKET_FOLDERS.filter((folder) => existsSync(socketIn(folder, port)));
    return ['localhost', ...folders].map((local) => ({ host: local, port }));
  }).flat();
}

function isPort(text: string): boolean {
  return text === '' || (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 65535);
}

function socketIn(folder: string, port: number): string {
  return `${folder}/.s.PGSQL.${port}`;
}

function configOf(parameters: Parameters): pg.ClientConfig {
  const { user, password, dbname, connect_timeout, channel_binding } = parameters;
  return {
    user: user ?? process.env.USER ?? userInfo().username,
    password,
    database: dbname,
    application_name: 'throughline',
    connectionTimeoutMillis:
      1000 * (Number(connect_timeout) > 0 ? Number(connect_timeout) : CONNECT_SECONDS),
    keepAlive: true,
    enableChannelBinding: channel_binding === 'prefer' || channel_binding === 'require',
    ...Object.fromEntries(Object.entries(parameters).filter(([name]) => PASSED_ON.includes(name))),
  };
}
