import { Injectable } from '@nestjs/common';
import {
  combineLatest,
  defer,
  distinctUntilChanged,
  map,
  of,
  switchMap,
  type Observable,
} from 'rxjs';
import { Unauthenticated, type Credential, type Scope } from '#libs/contracts';
import { Following, Streams, type Folded, type Loader } from '#libs/eventing';
import { devices, type Device } from '../devices/device';
import { mayUploadTrail } from '../devices/offline';
import { senderIdOf, senders } from '../devices/sender';
import { assertHasScope, type Grant } from '../principals/grant';
import { principals, type Principal } from '../principals/principal';
import { credentialNamedBy, tokenMatches } from '../principals/tokens';
import {
  grantsAlike,
  holdingOf,
  issuerOfHolder,
  issuerOfPairing,
  pairingGrantOf,
  type Holding,
} from './holding';
import { Inspection } from './inspection';
import { chainIn, loadChain, type Chain } from './issuers';

export class CredentialRevoked extends Unauthenticated {
  constructor({ kind }: Credential) {
    super(`This ${kind} has been revoked.`);
  }
}

/**
 * Answers who somebody is and what they hold, from the streams themselves. Each answer rests on a
 * check of the store that began after the question, so a revocation holds once it is acknowledged.
 * That includes the revocation of anything in the credential's chain of issuers.
 */
@Injectable()
export class Grants {
  constructor(
    private readonly streams: Streams,
    private readonly following: Following,
    private readonly inspection: Inspection,
  ) {}

  /** With `forTrailUpload`, this also admits a revoked device that may have been working offline. */
  async authenticate(token: string, { forTrailUpload = false } = {}): Promise<Grant> {
    const credential = credentialNamedBy(token);
    const holding = credential && (await this.holding(credential, this.streams));
    if (!holding?.tokenHash || !tokenMatches(token, holding.tokenHash)) {
      throw new Unauthenticated('The token is not one that this server issued.');
    }
    const { grant, offline } = holding;
    if (grant.revoked && !(forTrailUpload && offline && mayUploadTrail(offline, new Date())))
      throw new CredentialRevoked(grant.credential);
    return grant;
  }

  /** A caller that names another loader must have the store confirm what that loader gave. */
  async of(credential: Credential, from: Loader = this.streams): Promise<Grant> {
    return (await this.holding(credential, from)).grant;
  }

  /** A long request, such as an upload, calls this at its end, because its grant may have changed. */
  async assertStillHolds(credential: Credential, scope: Scope): Promise<void> {
    const grant = await this.of(credential);
    if (grant.revoked) throw new CredentialRevoked(credential);
    assertHasScope(grant, scope);
  }

  /** Emits a key's or a device's grant now and as it changes, before the live feed's later events. */
  watch(credential: Credential): Observable<Grant> {
    const fixed = this.inspection.holdingOf(credential);
    if (fixed) return of(fixed.grant);
    // Who issued what never changes, so one reading tells which streams to follow.
    return defer(() => foldsOf(credential, this.streams)).pipe(
      switchMap(([, own, { issuers, streams }]) =>
        combineLatest([
          this.following
            .state(principals, credential.principalId)
            .pipe(distinctUntilChanged((a, b) => grantsAlike(a.state, b.state))),
          own ? this.following.state(devices, credential.id) : of(null),
          ...streams.flatMap(({ state }) => (state ? this.following.state(devices, state.id) : [])),
        ]).pipe(
          map(([principal, device, ...current]) => {
            const chain = chainIn(issuers, principal.state, current);
            return holdingOf(credential, principal, device, chain).grant;
          }),
        ),
      ),
    );
  }

  private async holding(credential: Credential, from: Loader): Promise<Holding> {
    const fixed = this.inspection.holdingOf(credential);
    if (fixed) return fixed;
    if (credential.kind !== 'pairing')
      return holdingOf(credential, ...(await foldsOf(credential, from)));

    const sender = await from.load(senders, senderIdOf(credential.id));
    const surface: Credential = { ...credential, kind: 'device', id: sender.state?.deviceId ?? '' };
    const folds = await foldsOf(surface, from);
    const [principal] = folds;
    const issuer = issuerOfPairing(credential, principal, sender);
    const chain = await loadChain(from, issuer, principal.state);
    return { grant: pairingGrantOf(credential, sender, holdingOf(surface, ...folds).grant, chain) };
  }
}

async function foldsOf(
  credential: Credential,
  from: Loader,
): Promise<[Folded<Principal>, Folded<Device> | null, Chain]> {
  const [principal, device] = await Promise.all([
    from.load(principals, credential.principalId),
    credential.kind === 'device' ? from.load(devices, credential.id) : null,
  ]);
  const issuer = issuerOfHolder(credential, principal, device);
  return [principal, device, await loadChain(from, issuer, principal.state)];
}
