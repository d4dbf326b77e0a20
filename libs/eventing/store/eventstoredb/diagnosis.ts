import { messageOf } from '#libs/platform/logging';
import { CannotConnect } from '../../database/connection-url';
import { CredentialsRejected, StoreUnavailable } from '../event-store';

/** Only a change to the URL, or to the server's users, can fix this error. */
export class Misconfigured extends CannotConnect {}

/** gRPC reports every failure to connect under one code, so we recognise them by their text. */
const CURES: readonly [RegExp, string][] = [
  [/wrong version number|packet length too long/, 'For a server without TLS, add ?tls=false.'],
  [/altnames/, "Use a host name that the server's certificate holds."],
  [/certificate has expired/, "Renew the server's certificate."],
  [/certificate/, "Name the certificate's authority in ?tlsCAFile=<file>."],
  [
    /Failed to discover/,
    'Check the hosts and ports, and tls and tlsCAFile. With a single host in the URL, the error says more.',
  ],
  [/ECONNREFUSED|resolution failed/i, 'Check that the server is running, and its host and port.'],
];

export function diagnoseEventStoreDb(error: unknown): Pick<Misconfigured, 'reason' | 'cure'> {
  if (error instanceof Misconfigured) return error;
  if (error instanceof CredentialsRejected) {
    return {
      reason: 'It rejects the user or the password.',
      cure: 'Correct them in the URL, and check that the user is enabled.',
    };
  }
  const reason = messageOf(error instanceof StoreUnavailable ? error.cause : error)
    .replace(/\s+/g, ' ')
    .replace(/[.\s]*(Resolution note:\s*)?$/, '.');
  const cure =
    CURES.find(([pattern]) => pattern.test(reason))?.[1] ??
    'Check that the server is running, and that the URL has tls=false only if it runs without TLS.';
  return { reason, cure };
}
