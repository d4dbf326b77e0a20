import linkScript from '../workers/link?worker&url';
import type { ConnectRequest, OpenRequest } from '../workers/messages';

interface Rules {
  createScriptURL(url: string): string;
}
declare const trustedTypes: { createPolicy(name: string, rules: Rules): Rules } | undefined;

/** The page's Content-Security-Policy allows a worker's URL only through a Trusted Types policy. */
const asIs: Rules = { createScriptURL: (url) => url };
const policy =
  typeof trustedTypes === 'undefined' ? asIs : trustedTypes.createPolicy('workers', asIs);

interface LinkWorker {
  readonly connect: () => void;
  readonly leave: () => void;
}

export function joinLinkWorker(request: ConnectRequest): LinkWorker {
  const script = policy.createScriptURL(linkScript);
  const port =
    'SharedWorker' in globalThis
      ? new SharedWorker(script, request.channel).port
      : new Worker(script);
  return {
    connect: () => port.postMessage(request),
    leave: () => ('close' in port ? port.close() : port.terminate()),
  };
}

/** Browsers have service workers only over HTTPS and on loopback. The console works without one. */
export function startServiceWorker(): void {
  if (!('serviceWorker' in navigator)) return;
  navigator.serviceWorker.onmessage = ({ data }: MessageEvent<OpenRequest>) =>
    (location.hash = data.hash);
  navigator.serviceWorker
    .register(policy.createScriptURL('service-worker.js'))
    .catch(() => undefined);
}
