import { Injectable } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import { filter } from 'rxjs';
import { delayAfter, type Channel, type Inbox } from '#libs/adapters/channels';
import { Leases, Streams } from '#libs/eventing';
import { Grants, devices } from '#libs/identity';
import { Background, abortScope, pause, untilAborted } from '#libs/platform/concurrency';
import { Log, messageOf } from '#libs/platform/logging';
import { DeploymentKey, Settings } from '#libs/settings';
import { DirectChats } from './direct-chats';
import { Ingress } from './ingress';
import { recordPresence } from './presence';
import { ReplyRenderer } from './reply-renderer';
import { ReplySender } from './reply-sender';
import { ReplyWatcher } from './reply-watcher';
import { SenderAdmission } from './sender-admission';
import { configuredSurfaces, type Surface } from './surface';

/** A connection that lasted this long resets the backoff, whatever ended it. */
const STEADY_MS = 10_000;

/** Serves each configured surface while this node holds its lease, and until it is revoked. */
@Injectable()
export class SurfaceRunner {
  private readonly background: Background;

  constructor(
    private readonly settings: Settings,
    private readonly streams: Streams,
    private readonly grants: Grants,
    private readonly leases: Leases,
    private readonly ingress: Ingress,
    private readonly admission: SenderAdmission,
    private readonly directChats: DirectChats,
    private readonly commands: CommandBus,
    private readonly replyWatcher: ReplyWatcher,
    private readonly renderer: ReplyRenderer,
    private readonly key: DeploymentKey,
    private readonly log: Log,
  ) {
    this.background = new Background(log.failure('a surface was interrupted'));
  }

  start(): void {
    this.background.repeat(async (signal) => {
      for (const surface of await configuredSurfaces(this.settings, this.streams))
        this.background.repeat(() =>
          this.leases.whileHolding(`surface:${surface.id}`, signal, (held) =>
            this.serve(surface, held),
          ),
        );
      await untilAborted(signal);
    });
  }

  stop(): Promise<void> {
    return this.background.stop();
  }

  private async serve(surface: Surface, held: AbortSignal): Promise<void> {
    const { id, principalId, kind } = surface;
    const credential = { kind: 'device', id, principalId } as const;
    if ((await this.grants.of(credential)).revoked) {
      const advice = `the surface is revoked; to start afresh, change surfaces.${kind}.name`;
      this.log.warn(advice, { deviceId: id });
      return untilAborted(held);
    }
    let since = new Date(0);
    for await (const { at } of this.streams.read(devices, id, 0, 1)) since = new Date(at);
    const { settings, streams, grants, renderer, key, log } = this;
    const channel = await surface.open({ log, key, dataFolder: settings.dataFolder });
    const { actor } = this.leases;
    const sender = new ReplySender(surface, channel, { streams, grants, renderer, log, actor });

    const serving = abortScope(held);
    const revocations = grants.watch(credential).pipe(filter(({ revoked }) => revoked));
    const watch = revocations.subscribe({ next: serving.end, error: serving.end });
    const inbox: Omit<Inbox, 'connected'> = {
      since,
      take: (message) => this.ingress.take(surface, message, sender),
      isPaired: (senderId) => this.admission.isPaired(surface, senderId),
      directChats: () => this.directChats.of(id, inbox.take),
      dropped: (drop) => {
        this.ingress.logDrop(surface, drop);
      },
    };
    const work = new Background(log.failure('a surface was interrupted'));
    work.repeat((signal) => this.replyWatcher.follow(surface, sender, signal));
    try {
      await this.stayConnected(surface, channel, inbox, serving.signal);
    } finally {
      watch.unsubscribe();
      serving.end();
      await Promise.all([work.stop(), sender.stop()]);
    }
  }

  private async stayConnected(
    surface: Surface,
    channel: Channel,
    inbox: Omit<Inbox, 'connected'>,
    signal: AbortSignal,
  ): Promise<void> {
    for (let failures = 0; !signal.aborted; failures += 1) {
      const connection = abortScope(signal);
      let connectedAt: number | undefined;
      const connected = (): void => {
        if (connectedAt !== undefined) return;
        connectedAt = Date.now();
        this.log.info('surface connected', { surface: surface.kind, deviceId: surface.id });
        this.background.run(() =>
          recordPresence(this.commands, surface, connection.signal, this.background.signal),
        );
      };
      try {
        await channel.listen({ ...inbox, connected }, connection.signal).finally(connection.end);
      } catch (error) {
        this.log.warn('surface disconnected', { surface: surface.kind, error: messageOf(error) });
        if (Date.now() - (connectedAt ?? Infinity) > STEADY_MS) failures = 0;
        await pause(delayAfter(error, failures, 200), signal);
      }
    }
  }
}
