import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { commonScopes, type Granted, type IssuedDevice, type Scope } from '#libs/contracts';
import { Streams } from '#libs/eventing';
import { Settings } from '#libs/settings';
import { addedScopes, assertConfigured } from '../access/configured-scopes';
import { assertHolds, authorOf, type Caller } from '../principals/grant';
import { newId } from '../principals/ids';
import { setDeviceScopes, shareDevice } from './decisions';
import { decideOnDevice } from './device';
import type { DeviceRequest } from './events';
import { Registrar, assertMayEnroll } from './registrar';

export class RegisterDevice extends Command<IssuedDevice> {
  constructor(
    readonly caller: Caller,
    readonly request: DeviceRequest,
  ) {
    super();
  }
}

@CommandHandler(RegisterDevice)
export class RegisterDeviceHandler implements ICommandHandler<RegisterDevice> {
  constructor(private readonly registrar: Registrar) {}

  async execute({ caller, request }: RegisterDevice): Promise<IssuedDevice> {
    assertMayEnroll(caller, request);
    return this.registrar.enter(authorOf(caller), newId(), request);
  }
}

export class SetDeviceScopes extends Command<Granted> {
  constructor(
    readonly caller: Caller,
    readonly deviceId: string,
    readonly scopes: readonly Scope[],
  ) {
    super();
  }
}

@CommandHandler(SetDeviceScopes)
export class SetDeviceScopesHandler implements ICommandHandler<SetDeviceScopes> {
  constructor(
    private readonly streams: Streams,
    private readonly settings: Settings,
  ) {}

  async execute({ caller, deviceId, scopes }: SetDeviceScopes): Promise<Granted> {
    await decideOnDevice(this.streams, caller, deviceId, (device) => {
      const added = addedScopes(device.scopes, scopes);
      assertConfigured(this.settings, added);
      assertHolds(caller, { scopes: added });
      return setDeviceScopes(device, scopes);
    });
    return { id: deviceId, scopes: commonScopes(scopes) };
  }
}

export class ShareDevice extends Command<void> {
  constructor(
    readonly caller: Caller,
    readonly deviceId: string,
  ) {
    super();
  }
}

@CommandHandler(ShareDevice)
export class ShareDeviceHandler implements ICommandHandler<ShareDevice> {
  constructor(private readonly streams: Streams) {}

  async execute({ caller, deviceId }: ShareDevice): Promise<void> {
    await decideOnDevice(this.streams, caller, deviceId, shareDevice);
  }
}
