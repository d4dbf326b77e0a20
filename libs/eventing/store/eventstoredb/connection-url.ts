import { unescape } from 'node:querystring';
import { Misconfigured } from './diagnosis';

/** Only these options have an effect. The client ignores case, `_` and `-` in their names. */
const OPTIONS = [
  'connectionName',
  'defaultDeadline',
  'discoveryInterval',
  'dnsDiscover',
  'gossipTimeout',
  'keepAliveInterval',
  'keepAliveTimeout',
  'maxDiscoverAttempts',
  'nodePreference',
  'throwOnAppendFailure',
  'tls',
  'tlsCAFile',
  'userCertFile',
  'userKeyFile',
];

/** A password may hold any character but an `@` that a `?` follows, which could begin the options. */
const URL_PARTS = /^(?:esdb|kurrentdb)(\+discover)?:\/\/(?:([^:]*):(.*?)@)?([^@?]*)(?:\?(.*))?$/s;

export interface ConnectionUrl {
  /** The client quotes its URL in warnings and errors, so this one holds no secret. */
  readonly forClient: string;
  readonly credentials: { readonly username: string; readonly password: string } | undefined;
  readonly warnings: readonly string[];
}

export function readUrl(url: string): ConnectionUrl {
  const [whole, discover = '', user, password = '', hosts = '', query = ''] =
    URL_PARTS.exec(url.trim()) ?? [];
  if (whole === undefined || query.includes('@')) throw malformed();
  const options = query.split('&').filter(Boolean);
  const known = options.filter(isKnown).join('&');
  return {
    forClient: `esdb${discover}://${hosts}${known && `?${known}`}`,
    credentials:
      user === undefined ? undefined : { username: unescape(user), password: unescape(password) },
    warnings: options.filter((option) => !isKnown(option)).map(warningOf),
  };
}

export function malformed(expected?: string): Misconfigured {
  return new Misconfigured(
    `The URL cannot be parsed${expected ? ` (${expected})` : ''}.`,
    'Write it as esdb://user:password@host:port?option=value, with %40 for any other @.',
  );
}

function nameOf(option: string): string {
  return option.replace(/=.*/s, '');
}

function isKnown(option: string): boolean {
  const name = nameOf(option)
    .replace(/[\s_-]/g, '')
    .toLowerCase();
  return OPTIONS.some((known) => known.toLowerCase() === name);
}

function warningOf(option: string): string {
  const name = nameOf(option);
  return name.toLowerCase() === 'tlsverifycert'
    ? 'The option tlsVerifyCert has no effect: the certificate is always checked, against tlsCAFile if that is given.'
    : `The option ${name} is unknown. Valid options are ${OPTIONS.join(', ')}.`;
}
