import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { Forbidden, Streams } from '#libs/eventing';
import { authorOf, checkedId, type Caller } from '#libs/identity';
import type { Revoked } from '#libs/protocol';
import { revokeDevice } from '../decisions';
import { deviceOf, devices } from '../device';

export class RevokeDevice extends Command<Revoked> {
  constructor(
    readonly caller: Caller,
    readonly deviceId: string,
  ) {
    super();
  }
}

@CommandHandler(RevokeDevice)
export class RevokeDeviceHandler implements ICommandHandler<RevokeDevice> {
  constructor(private readonly streams: Streams) {}

  async execute({ caller, deviceId }: RevokeDevice): Promise<Revoked> {
    if (!caller.manager && caller.credential.id !== deviceId) {
      throw new Forbidden('A device is revoked by an owner, by a managing device, or by itself.');
    }
    await this.streams.decide(devices, checkedId(deviceId, 'device'), authorOf(caller), (device) =>
      revokeDevice(deviceOf(caller.credential.principalId, device)),
    );
    return { id: deviceId, status: 'revoked' };
  }
}
