import { DEVICE_KINDS } from '#libs/adapters/channels';
import { ROLES, type Role, type Scope } from '#libs/contracts';
import type { DeviceRequest } from '#libs/identity';
import { Described, Flag, Name, OneOf, Optional, Scopes, SomeOf } from '../http/fields';

export class NewDevice {
  @Described("The device's slug, which begins the names of its tools, derives from this.")
  @Name()
  name!: string;

  @OneOf(DEVICE_KINDS)
  kind!: string;

  @Described(
    'To lend tools, a device needs `workspace.read`, `workspace.write` or `sandbox.execute`.',
  )
  @Scopes()
  scopes!: Scope[];

  @Optional('A manager may manage devices. Only an owner can make one.')
  @Flag()
  manager?: boolean;

  @Optional('A key may pass on its own `admin` or `auditor`.')
  @SomeOf(ROLES)
  roles?: Role[];

  @Optional('Other people use a shared device too, so it sees only the conversations opened on it.')
  @Flag()
  shared?: boolean;

  get request(): DeviceRequest {
    const { name, kind, scopes, manager = false, roles = [], shared } = this;
    return { name, kind, scopes, manager, roles, ...(shared && { shared }) };
  }
}
