import { Injectable } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import { distinctUntilChanged, map, skip, startWith, type Observable } from 'rxjs';
import {
  CloseCode,
  Invalid,
  RateLimited,
  Unauthenticated,
  type Credential,
  type HelloFrame,
} from '#libs/contracts';
import { SchemaChecker } from '#libs/engine/schemas';
import { Following, isTemporary, streamOf } from '#libs/eventing';
import {
  AttachDevice,
  DetachDevice,
  Grants,
  devices,
  newId,
  offlineDigestOf,
  type DetachReason,
  type DeviceEvent,
} from '#libs/identity';
import { backoff, pause, untilAborted } from '#libs/platform/concurrency';
import { Log } from '#libs/platform/logging';
import { Drafts, OpenCalls, assertUsableOffers } from '#libs/sessions';
import { CoreSecrets, Limits } from '#libs/settings';
import { Quotas } from '../quotas';
import { CallRelay } from './call-relay';
import { LinkRouter } from './link-router';
import type { LinkSocket } from './link-socket';

const HELLO_WITHIN_MS = 10_000;

/** Serves each device link, from its hello until its `device.detached` is stored. */
@Injectable()
export class DeviceLinks {
  constructor(
    private readonly commands: CommandBus,
    private readonly grants: Grants,
    private readonly quotas: Quotas,
    private readonly following: Following,
    private readonly router: LinkRouter,
    private readonly openCalls: OpenCalls,
    private readonly drafts: Drafts,
    private readonly schemas: SchemaChecker,
    private readonly secrets: CoreSecrets,
    private readonly limits: Limits,
    private readonly log: Log,
  ) {}

  /** Resolves once the link has closed and that is recorded, or `stopping` gave up on it. */
  async serve(socket: LinkSocket, stopping: AbortSignal): Promise<void> {
    const linkId = newId();
    let device: Credential | undefined;
    let attached: Promise<CallRelay> | undefined;

    const acceptHello = async (hello: HelloFrame): Promise<CallRelay> => {
      device = await this.admit(socket, hello);
      const at = new Date().toISOString();
      const epoch = await this.record(socket, new AttachDevice(device, linkId, hello.tools));
      const relay = this.attach(socket, device, { epoch, at });
      this.catchUp(device.id, relay, hello.unsettled).catch(socket.fail);
      return relay;
    };
    socket.onFrame(async (frame) => {
      if (frame.type === 'hello') {
        if (attached) throw new Invalid('A link has one hello.');
        await (attached = acceptHello(frame));
      } else if (!attached) {
        throw new Invalid('The first frame must be a hello.');
      } else if (frame.type === 'confirm') {
        await (await attached).confirm(frame);
      } else if (frame.type === 'progress') {
        (await attached).progress({ ...frame, text: this.secrets.redact(frame.text) });
      } else {
        await (await attached).answer(frame);
      }
    });

    await pause(HELLO_WITHIN_MS, socket.closed);
    if (!attached)
      socket.close(CloseCode.badFrame, `No hello came within ${HELLO_WITHIN_MS / 1000} s.`);
    await untilAborted(socket.closed);

    // A failed attach needs a detach too, because it may have been stored all the same.
    await attached?.catch(() => undefined);
    if (device) await this.detach(new DetachDevice(device.id, linkId, reasonOf(socket)), stopping);
  }

  private async admit(socket: LinkSocket, { token, tools }: HelloFrame): Promise<Credential> {
    const { credential } = await this.grants.authenticate(token);
    this.quotas.countRequest(credential);
    if (credential.kind !== 'device')
      throw new Unauthenticated("A link needs a device's token, not a key.");
    void untilAborted(socket.closed).then(
      this.quotas.links.take(credential.principalId, credential.id),
    );
    await assertUsableOffers(tools, this.schemas);
    return credential;
  }

  /** A device that links too often waits here, unattached, for as long as it keeps this link. */
  private async record(socket: LinkSocket, attachment: AttachDevice): Promise<number> {
    for (;;) {
      try {
        return await this.commands.execute(attachment);
      } catch (error) {
        if (!(error instanceof RateLimited)) throw error;
        await pause(error.retryAfterSeconds * 1000, socket.closed);
        if (socket.closed.aborted) throw error;
      }
    }
  }

  private attach(
    socket: LinkSocket,
    device: Credential,
    { epoch, at }: { epoch: number; at: string },
  ): CallRelay {
    const relay = new CallRelay(device, epoch, socket, this.commands, this.router, this.drafts);
    if (socket.closed.aborted) return relay;
    this.log.info('device attached', { deviceId: device.id, epoch });
    const graceSeconds = this.limits.linkGraceSeconds;
    socket.send({ type: 'ready', deviceId: device.id, graceSeconds, epoch, at });

    const subscription = this.router.dispatchedTo(device.id).subscribe((callId) => {
      relay.dispatched(callId).catch(socket.fail);
    });
    const watch = <Item>(items: Observable<Item>, next: (item: Item) => void): void => {
      subscription.add(items.subscribe({ next, error: socket.fail }));
    };
    watch(this.grants.watch(device), ({ revoked }) => {
      if (revoked) socket.close(CloseCode.revoked, 'This device has been revoked.');
    });
    // `read` throws on an event of a later release. In `next`, that would end the whole process.
    const laterEvents = this.following.events(streamOf(devices, device.id), epoch + 1);
    watch(laterEvents.pipe(map(devices.events.read)), (event) => {
      closeIfEnded(socket, epoch, event);
    });
    const changedTerms = this.following.state(devices, device.id).pipe(
      map(({ state }) => state && offlineDigestOf(state.offline, state.scopes)),
      startWith(undefined),
      distinctUntilChanged(),
      skip(1),
    );
    watch(changedTerms, () => {
      socket.send({ type: 'delegation' });
    });
    socket.closed.addEventListener('abort', () => {
      subscription.unsubscribe();
      relay.close();
    });
    return relay;
  }

  /** Sends the calls and settlements that the device may have missed while it was away. */
  private async catchUp(
    deviceId: string,
    relay: CallRelay,
    unsettled: readonly string[] = [],
  ): Promise<void> {
    // We watch these calls before reading the open ones, so that none is settled unseen.
    for (const callId of unsettled) relay.held(callId);
    const open = new Set(await this.openCalls.of(deviceId));
    for (const callId of unsettled) if (!open.has(callId)) relay.settled(callId);
    for (const callId of open) await relay.dispatched(callId);
    for (const callId of await this.openCalls.unconfirmedOf(deviceId)) relay.settled(callId);
  }

  /** Retries through an outage, since no other node detaches a device while its node is alive. */
  private async detach(detachment: DetachDevice, stopping: AbortSignal): Promise<void> {
    for (let attempt = 0; ; attempt += 1) {
      try {
        await this.commands.execute(detachment);
        this.log.info('device detached', { deviceId: detachment.deviceId });
        return;
      } catch (error) {
        if (!isTemporary(error) || stopping.aborted) throw error;
        await pause(backoff(attempt, 200, 2000), stopping);
      }
    }
  }
}

function reasonOf({ closedWith }: LinkSocket): DetachReason {
  const mayReturn = closedWith === CloseCode.goingAway || closedWith === CloseCode.tryAgainLater;
  return mayReturn ? 'node_unavailable' : 'closed';
}

function closeIfEnded(socket: LinkSocket, epoch: number, event: DeviceEvent | undefined): void {
  if (event?.type !== 'device.detached' || event.data.epoch !== epoch) return;
  if (event.data.reason === 'replaced')
    socket.close(CloseCode.replaced, 'A newer link of this device replaced this one.');
  else socket.close(CloseCode.tryAgainLater, 'The core considered this link lost.');
}
