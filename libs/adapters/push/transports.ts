import {
  PUSH_TRANSPORTS,
  type NotificationView,
  type PushOffer,
  type PushTransport,
} from '#libs/contracts';
import { abortScope, atMost } from '#libs/platform/concurrency';
import { codeOf } from '#libs/platform/logging';
import type { DeploymentKey, Settings } from '#libs/settings';
import { AddressGuard, RefusedTarget } from './address-guard';
import { PushFailed, urlOf, type Target, type Transport } from './transport';
import { vapidOf, type Vapid } from './vapid';

/** Together with the outbox's first delay, this means that a service that hangs is tried again within 15 s. */
const SEND_TIMEOUT_MS = 8000;
const LOOKUP_MS = 3000;

type Loaders = { readonly [Name in PushTransport]?: () => Promise<Transport<Name>> };

/** The transports that this node is set up for. Each one's library is loaded on first use. */
export class Transports {
  private readonly guard: AddressGuard;
  private readonly vapid: Vapid;
  private readonly loaders: Loaders;
  private readonly loaded = new Map<PushTransport, Promise<Transport<PushTransport>>>();

  constructor(settings: Settings, key: DeploymentKey) {
    const { apns, fcm, allowPrivateHosts } = settings.push;
    this.guard = new AddressGuard(allowPrivateHosts);
    this.vapid = vapidOf(settings, key);
    this.loaders = {
      webpush: async () => (await import('./web-push.js')).webPush(this.guard, this.vapid),
      ntfy: async () => (await import('./ntfy.js')).ntfy(this.guard),
      webhook: async () => (await import('./webhook.js')).webhook(this.guard),
      apns: apns && (async () => (await import('./apns.js')).apns(apns)),
      fcm: fcm && (async () => (await import('./fcm.js')).fcm(fcm)),
    };
  }

  get offer(): PushOffer {
    const transports = PUSH_TRANSPORTS.filter((name) => this.loaders[name]);
    return { transports, webPushKey: this.vapid.publicKey };
  }

  /** A host name that does not resolve right now is accepted, because every push is checked again. */
  async problemWith(name: PushTransport, target: Target): Promise<string | undefined> {
    if (!this.loaders[name]) return notSetUp(name);
    const url = urlOf(target);
    try {
      if (url) await atMost(LOOKUP_MS, this.guard.addressesOf(new URL(url)));
      return undefined;
    } catch (error) {
      return error instanceof RefusedTarget ? error.message : undefined;
    }
  }

  /** This ends within a bounded time, and throws only `PushFailed`. */
  async send(name: PushTransport, target: Target, notification: NotificationView): Promise<void> {
    const attempt = abortScope();
    try {
      const sent = (await this.load(name)).send(target, notification, attempt.signal);
      if (!(await atMost(SEND_TIMEOUT_MS, sent)))
        throw new PushFailed('The service did not answer in time.');
    } catch (error) {
      if (error instanceof PushFailed) throw error;
      const code =
        codeOf(error) ?? (error instanceof Error ? (codeOf(error.cause) ?? error.name) : 'unknown');
      throw new PushFailed(`The service could not be reached: ${code}.`);
    } finally {
      attempt.end();
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.loaded.values()].map(async (it) => (await it).close?.()));
  }

  private load(name: PushTransport): Promise<Transport<PushTransport>> {
    const transport = this.loaded.get(name) ?? this.loaders[name]?.();
    if (!transport) throw new PushFailed(notSetUp(name));
    this.loaded.set(name, transport);
    return transport;
  }
}

function notSetUp(name: PushTransport): string {
  return `The server's configuration has no push.${name}.`;
}
