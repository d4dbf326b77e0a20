import { once } from 'node:events';
import { isIPv6 } from 'node:net';
import { WebSocket } from 'ws';
import { DEVICE_LINK_PATH } from '#libs/contracts';
import { codeOf, messageOf } from '#libs/platform/logging';
import { SERVER_URL_FILE, isLoopback, type Settings } from '#libs/settings';
import { failed, ok, skipped, warning, type Check, type CheckContext, type Finding } from './check';
import { askWho, listenForServer, type Answer } from './who-answers';

const ROUTE_CURE =
  'Make THROUGHLINE_PUBLIC_URL, its DNS name and any proxy lead to THROUGHLINE_HOST and THROUGHLINE_PORT.';

export const publicAddressCheck: Check = {
  name: 'public address',
  cure: ROUTE_CURE,
  async *run(context) {
    const url = context.settings.publicUrl ?? (await listeningUrl(context.settings));
    if (!url) {
      yield skipped('With THROUGHLINE_PORT=0, there is none until the server starts.');
      return;
    }
    const { protocol, username, password } = new URL(url);
    if (username || password) {
      yield failed('It holds a user or a password.', 'Remove them from THROUGHLINE_PUBLIC_URL.');
      return;
    }
    yield await reach(url, context);
    if (protocol === 'http:' && !isLoopback(url)) {
      yield warning(
        `${url} has no TLS, so tokens cross the network unencrypted.`,
        'Unless that network is private, turn on TLS as docs/guides/remote-access.md shows.',
      );
    }
  },
};

async function reach(url: string, context: CheckContext): Promise<Finding> {
  const { settings, facts, signal } = context;
  let answer = await askWho(url, signal);
  if (isFrom(answer, facts.log?.fingerprint)) return readiness(url, signal);

  // If no server holds the port, a listener that takes its place shows where the address leads.
  try {
    const fingerprint = await listenForServer(context);
    answer = await askWho(url, signal);
    if (isFrom(answer, fingerprint))
      return ok(`The server is not running, but ${url} leads to where it will listen.`);
  } catch (error) {
    if (codeOf(error) !== 'EADDRINUSE') {
      return failed(
        `The server could not listen: ${messageOf(error)}`,
        'Set THROUGHLINE_HOST to an address of this machine, and THROUGHLINE_PORT to a port that this user may take.',
      );
    }
  }
  if ('cure' in answer) return failed(`${url} ${answer.trouble}`, answer.cure ?? ROUTE_CURE);

  const cure = settings.publicUrl
    ? ROUTE_CURE
    : 'Stop what holds the port, or set THROUGHLINE_PORT to a free one.';
  if (answer.fingerprint === undefined) {
    return failed(
      `${url} answers with status ${answer.status}, but not as this version of Throughline.`,
      cure,
    );
  }
  if (!facts.log)
    return skipped(
      `${url} leads to a Throughline. Only a readable log can show that it is this one.`,
    );
  return facts.log.fingerprint
    ? failed(`${url} leads to another deployment of Throughline.`, cure)
    : failed(
        `${url} leads to a Throughline, but these settings name no log that could be its own.`,
        `Run this command with the settings of that server, if it is yours. ${cure}`,
      );
}

function isFrom(answer: Answer, fingerprint: string | undefined): boolean {
  return fingerprint !== undefined && 'status' in answer && answer.fingerprint === fingerprint;
}

async function readiness(url: string, signal: AbortSignal): Promise<Finding> {
  const { status, body } = await fetch(`${url}/health/ready`, { signal, redirect: 'manual' });
  await body?.cancel();
  if (status !== 200) {
    return failed(
      `${url} leads to this deployment, but /health/ready answers with status ${status}.`,
      'If the server has finished starting, its log and "projections status" name the cause.',
    );
  }
  const link = new WebSocket(`${url.replace(/^http/, 'ws')}${DEVICE_LINK_PATH}`);
  try {
    link.on('error', () => undefined);
    await once(link, 'open', { signal });
    return ok(`${url} leads to this deployment, which is ready.`);
  } catch (error) {
    return failed(
      `${url} leads to this deployment, but a device cannot link: ${messageOf(error)}`,
      'Let the proxy pass WebSocket upgrades on to a gateway, as docs/guides/deployment.md shows.',
    );
  } finally {
    link.terminate();
  }
}

/** Prefers the address of a running server, as other commands do, unless the settings name a port. */
async function listeningUrl(settings: Settings): Promise<string | undefined> {
  const { host, port, portIsSet, tls, dataFolder } = settings;
  const last = await dataFolder.read(SERVER_URL_FILE);
  const isLastUsable = last !== undefined && (!portIsSet || port === 0);
  if (isLastUsable && 'status' in (await askWho(last, AbortSignal.timeout(2000)))) return last;
  if (port === 0) return undefined;
  const name = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host;
  return `${tls ? 'https' : 'http'}://${isIPv6(name) ? `[${name}]` : name}:${port}`;
}
