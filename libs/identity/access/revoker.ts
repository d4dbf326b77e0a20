import { Injectable } from '@nestjs/common';
import { Forbidden, NotFound } from '#libs/contracts';
import { Streams } from '#libs/eventing';
import { loadDevice } from '../devices/device';
import { issuerOf, type Issuer } from '../principals/cascade';
import type { Grant } from '../principals/grant';
import { checkedId } from '../principals/ids';
import { KeyOwners } from '../principals/keys';
import { principals } from '../principals/principal';
import { loadChain } from './issuers';

export interface Revoker {
  readonly principalId: string;
  readonly isSelf: boolean;
  /** This is true if that credential issued the caller, directly or not. */
  readonly isDescendant: boolean;
  readonly mayKeep: boolean;
}

@Injectable()
export class Revokers {
  constructor(
    private readonly streams: Streams,
    private readonly owners: KeyOwners,
  ) {}

  async admit(caller: Grant, target: Issuer): Promise<Revoker> {
    const { credential, roles } = caller;
    const principalId = await this.principalOf(caller, target);
    const { state: principal } = await this.streams.load(principals, credential.principalId);
    const { issuers } = await loadChain(this.streams, issuerOf(credential), principal);
    const distance = issuers.findIndex(({ id }) => id === target.id);
    return {
      principalId,
      isSelf: distance === 0,
      isDescendant: distance > 0,
      mayKeep: distance < 0 || roles.includes('owner'),
    };
  }

  private async principalOf({ credential, manager }: Grant, { kind, id }: Issuer): Promise<string> {
    if (kind === 'key') {
      const principalId = await this.owners.principalOf(checkedId(id, kind));
      if (principalId === undefined) throw new NotFound(kind);
      return principalId;
    }
    if (!manager && credential.id !== id)
      throw new Forbidden('A device is revoked by an owner, by a managing device, or by itself.');
    return (await loadDevice(this.streams, credential.principalId, id)).principalId;
  }
}
