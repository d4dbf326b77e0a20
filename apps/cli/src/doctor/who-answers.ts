import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { codeOf, messageOf } from '#libs/platform/logging';
import type { CheckContext } from './check';

/** `/health/live` puts the fingerprint of the server's log into this header. */
const LOG_HEADER = 'throughline-log';

const ANSWER_WITHIN_MS = 10_000;

export type Answer =
  | { readonly status: number; readonly fingerprint: string | undefined }
  /** `trouble` follows the address in a sentence. `cure` is unset if nothing answered. */
  | { readonly trouble: string; readonly cure: string | undefined };

/** The patterns match the error's code. */
const CURES: readonly [RegExp, string][] = [
  [/ALTNAME/, 'Set THROUGHLINE_PUBLIC_URL to a name that the certificate holds.'],
  [/CERT_HAS_EXPIRED/, 'Renew the certificate.'],
  [
    /CERT|UNABLE_TO_/,
    'Serve the whole chain of a public authority, or name your own authority in NODE_EXTRA_CA_CERTS.',
  ],
  [/ERR_SSL|EPROTO/, 'Turn on TLS at that address, or begin THROUGHLINE_PUBLIC_URL with http://.'],
  [/ENOTFOUND|EAI_AGAIN/, 'Add the name to DNS, or correct THROUGHLINE_PUBLIC_URL.'],
];

/** Asks an address which deployment it leads to. It sends no credential, since it may be anybody's. */
export async function askWho(url: string, signal: AbortSignal): Promise<Answer> {
  try {
    const { status, headers, body } = await fetch(`${url}/health/live`, {
      redirect: 'manual',
      signal: AbortSignal.any([signal, AbortSignal.timeout(ANSWER_WITHIN_MS)]),
    });
    await body?.cancel();
    if (!headers.has('location'))
      return { status, fingerprint: headers.get(LOG_HEADER) ?? undefined };
    return {
      trouble: `redirects to ${new URL(headers.get('location') ?? '', url).origin}.`,
      cure: 'Set THROUGHLINE_PUBLIC_URL to the final address, with no sign-in page before it.',
    };
  } catch (error) {
    // `fetch` says only that it failed; the reason is its cause.
    const cause = error instanceof TypeError ? (error.cause ?? error) : error;
    return {
      trouble: `cannot be reached: ${messageOf(cause).trim()}`,
      cure: CURES.find(([code]) => code.test(codeOf(cause) ?? ''))?.[1],
    };
  }
}

/**
 * Listens on the server's port until the check ends, and answers like a server that is starting.
 * Returns the fingerprint that identifies its answers.
 */
export async function listenForServer({ settings, teardown }: CheckContext): Promise<string> {
  const { host, port, tls } = settings;
  const fingerprint = randomUUID();
  const answer: http.RequestListener = (_, response) => {
    response.writeHead(503, { [LOG_HEADER]: fingerprint, connection: 'close' }).end();
  };
  const server = tls ? https.createServer(tls, answer) : http.createServer(answer);
  await once(server.listen(port, host), 'listening');
  teardown.add(() => {
    server.close().closeAllConnections();
  });
  return fingerprint;
}
