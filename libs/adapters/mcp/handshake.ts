import { existsSync } from 'node:fs';
import {
  ProtocolError,
  ProtocolErrorCode,
  SSEClientTransport,
  SdkHttpError,
  SseError,
  StreamableHTTPClientTransport,
  type Transport,
  type VersionNegotiationOptions,
} from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import type { McpEndpoint } from '#libs/settings';

/** This is far above the output limit, so that a large result is truncated instead of ending the connection. */
const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;

/** A server with the SSE transport answers a POST to its own address with one of these statuses. */
const NOT_STREAMABLE = [400, 404, 405];

export interface Handshake {
  readonly transport: 'stdio' | 'http' | 'sse';
  readonly versions: VersionNegotiationOptions;
}

const OLDER_VERSIONS = { mode: 'legacy' } as const;
const SSE: Handshake = { transport: 'sse', versions: OLDER_VERSIONS };

/** The SDK would start a second process to ask for versions, unless the transport is a subclass. */
class SingleProcessTransport extends StdioClientTransport {}

export function firstHandshake({ command, type }: McpEndpoint, probeMs: number): Handshake {
  if (command === undefined && type === 'sse') return SSE;
  return {
    transport: command === undefined ? 'http' : 'stdio',
    versions: { mode: 'auto', probe: { timeoutMs: probeMs } },
  };
}

export function fallbackAfter({ transport }: Handshake, error: unknown): Handshake | undefined {
  if (transport === 'sse') return undefined;
  // A server that speaks only the current version was too slow to say so.
  if (refusesOlderVersions(error)) return { transport, versions: { mode: 'auto' } };
  if (error instanceof SdkHttpError && NOT_STREAMABLE.includes(error.status)) return SSE;
  // Some older servers exit or fail at a request that they do not know.
  return { transport, versions: OLDER_VERSIONS };
}

/** A process inherits only harmless variables such as PATH and HOME, and never a token. */
export function transportFor(
  { transport }: Handshake,
  { command = '', args, env, cwd, url = '', headers }: McpEndpoint,
  onStderr: (text: string) => void,
): Transport {
  const http = { requestInit: { headers } };
  if (transport === 'http') return new StreamableHTTPClientTransport(new URL(url), http);
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- Many servers speak nothing else.
  if (transport === 'sse') return new SSEClientTransport(new URL(url), http);
  // Node would report this as a missing program.
  if (cwd && !existsSync(cwd)) throw new Error(`its cwd ${cwd} does not exist`);
  const options = { stderr: 'pipe', maxBufferSize: MAX_MESSAGE_BYTES } as const;
  const stdio = new SingleProcessTransport({ command, args, env, cwd, ...options });
  stdio.stderr?.on('data', (bytes: Buffer) => {
    onStderr(bytes.toString());
  });
  return stdio;
}

export function explained(error: unknown): unknown {
  // `fetch` says only that it failed; the reason is its cause.
  if (error instanceof TypeError && error.cause instanceof Error) return error.cause;
  const status =
    error instanceof SdkHttpError ? error.status : error instanceof SseError && error.code;
  return status === 401
    ? new Error('it answered 401: give it a valid token in headers, since OAuth is not supported')
    : error;
}

function refusesOlderVersions(error: unknown): boolean {
  const code: number = ProtocolErrorCode.UnsupportedProtocolVersion;
  return error instanceof ProtocolError && error.code === code;
}
