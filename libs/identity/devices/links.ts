import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Credential, ToolOffer } from '#libs/contracts';
import { Leases, Streams } from '#libs/eventing';
import { attachDevice, detachDevice } from './decisions';
import { decideOnDevice, devices } from './device';
import type { DetachReason } from './events';

/** Returns the new link's epoch. */
export class AttachDevice extends Command<number> {
  constructor(
    readonly credential: Credential,
    readonly linkId: string,
    readonly tools: readonly ToolOffer[],
  ) {
    super();
  }
}

@CommandHandler(AttachDevice)
export class AttachDeviceHandler implements ICommandHandler<AttachDevice> {
  constructor(
    private readonly streams: Streams,
    private readonly leases: Leases,
  ) {}

  async execute({ credential, linkId, tools }: AttachDevice): Promise<number> {
    const caller = { credential, requestId: linkId };
    const { link } = await decideOnDevice(this.streams, caller, credential.id, (device, { now }) =>
      attachDevice(device, { linkId, nodeId: this.leases.nodeId, tools, now }),
    );
    if (!link) throw new Error('A device that has just attached has no link.');
    return link.epoch;
  }
}

export class DetachDevice extends Command<void> {
  constructor(
    readonly deviceId: string,
    readonly linkId: string,
    readonly reason: DetachReason,
  ) {
    super();
  }
}

@CommandHandler(DetachDevice)
export class DetachDeviceHandler implements ICommandHandler<DetachDevice> {
  constructor(
    private readonly streams: Streams,
    private readonly leases: Leases,
  ) {}

  async execute({ deviceId, linkId, reason }: DetachDevice): Promise<void> {
    const author = { actor: this.leases.actor, correlationId: linkId };
    await this.streams.decide(devices, deviceId, author, (device) =>
      device ? detachDevice(device, { linkId, reason }) : [],
    );
  }
}
