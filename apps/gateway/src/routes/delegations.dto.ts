import { SENDER_TRUSTS, via, type Trust, type Via } from '#libs/contracts';
import type { JsonObject } from '#libs/platform/json';
import {
  AnyObject,
  Conforms,
  Described,
  Flag,
  Integer,
  Name,
  OneOf,
  Optional,
  Text,
  Texts,
} from '../http/fields';

const MAX_TTL_SECONDS = 30 * 24 * 60 * 60;

export class NewDelegationTerms {
  @Optional('The default agent is `default`.')
  @Text({ maxLength: 64 })
  agent?: string;

  @Optional('The default is 72 hours.')
  @Integer(1, MAX_TTL_SECONDS)
  ttlSeconds?: number;

  @Optional('A person at the device may approve, unless this is false.')
  @Flag()
  approvals?: boolean;
}

export class DeviceKey {
  @Text({ format: { pattern: /^[\w-]{43}$/, name: 'an Ed25519 key in base64url' } })
  publicKey!: string;
}

export class WaitingCall {
  @Described("Give the device's own id for the call.")
  @Name()
  callId!: string;

  @Text({ format: { pattern: /^[\w.-]{1,200}$/, name: 'the name of a tool' } })
  tool!: string;

  @AnyObject()
  arguments!: JsonObject;

  @Optional()
  @OneOf(SENDER_TRUSTS)
  trust?: Trust;

  @Optional()
  @Conforms(via)
  via?: Via;
}

export class TrailPart {
  @Described('All parts of one trail have the same name, such as its digest.')
  @Name()
  name!: string;

  @Described('The whole trail has this many entries.')
  @Integer(1, Number.MAX_SAFE_INTEGER)
  total!: number;

  @Described('This many entries come before these.')
  @Integer(0, Number.MAX_SAFE_INTEGER)
  from!: number;

  @Described('Each entry is sent as its text.')
  @Texts({ maxItems: 1000 })
  entries!: string[];
}
