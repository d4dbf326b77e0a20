import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Tip } from '#libs/engine';
import { Eraser, Streams } from '#libs/eventing';
import { authorOf, checkedId, deviceOf, devices, originOf, type Caller } from '#libs/identity';
import { recordErasure } from '../decisions';
import { deleteTrail, trailOf, trails } from '../trail';

/** The result of the trail's examination stays in the device's stream, where the device learns of the erasure. */
export class EraseTrail extends Command<void> {
  constructor(
    readonly caller: Caller,
    readonly trailId: string,
  ) {
    super();
  }
}

@CommandHandler(EraseTrail)
export class EraseTrailHandler implements ICommandHandler<EraseTrail> {
  constructor(
    private readonly eraser: Eraser,
    private readonly streams: Streams,
  ) {}

  /** The device is told first, so that no crash leaves it with the only copy. */
  async execute({ caller, trailId }: EraseTrail): Promise<void> {
    const [{ credential }, author] = [caller, authorOf(caller)];
    const { state } = await this.streams.load(trails, checkedId(trailId, 'trail'));
    const { deviceId, examination } = trailOf(credential.principalId, state);
    this.eraser.assertAllowed(trails);
    const tip = examination?.tip ?? (await this.recordedTip(deviceId, trailId));
    if (tip)
      await this.streams.decide(devices, deviceId, author, (device) =>
        recordErasure(deviceOf(credential.principalId, device), trailId, tip),
      );
    await this.eraser.erase(trails, trailId, author, (trail) =>
      deleteTrail(trail, credential.principalId, originOf(credential)),
    );
  }

  /** Once a trail is erased, only the device's stream still knows its last entry. */
  private async recordedTip(deviceId: string, trailId: string): Promise<Tip | null> {
    for await (const { type, data } of this.streams.read(devices, deviceId))
      if (type === 'device.trail_reconciled' && data.trailId === trailId) return data.tip;
    return null;
  }
}
