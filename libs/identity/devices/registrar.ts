import { Injectable } from '@nestjs/common';
import { Forbidden, Invalid, commonScopes, type IssuedDevice } from '#libs/contracts';
import { Streams, type Author } from '#libs/eventing';
import { assertHolds, type Grant } from '../principals/grant';
import { claimSlug, existingPrincipal, principals, type SlugClaim } from '../principals/principal';
import { mintToken } from '../principals/tokens';
import { assertShareable, registerDevice } from './decisions';
import { devices } from './device';
import type { DeviceRequest } from './events';

/** No registration takes this long, so a claim of this age that has no device was abandoned. */
const ABANDONED_AFTER_MS = 10 * 60 * 1000;

type Enroller = Author & { readonly principalId: string };

export function assertMayEnroll(issuer: Grant, request: DeviceRequest): void {
  const { scopes, roles, manager, shared, kind } = request;
  if (!issuer.manager) throw new Forbidden('Only an owner or a managing device enrols devices.');
  if (shared) assertShareable(kind);
  if (shared && (manager || roles.length > 0)) {
    throw new Invalid('A shared device can neither manage devices nor hold a role.');
  }
  if (manager && !issuer.roles.includes('owner')) {
    throw new Forbidden('Only an owner makes a device a manager.');
  }
  if (roles.some((role) => role !== 'admin' && role !== 'auditor')) {
    throw new Forbidden('A device can hold only the roles admin and auditor.');
  }
  if (roles.length > 0 && issuer.credential.kind !== 'key') {
    throw new Forbidden('Only a key passes its roles to a device.');
  }
  assertHolds(issuer, { scopes, roles });
}

/** Registers a device in two appends: it claims a slug, and then begins the device's stream. */
@Injectable()
export class Registrar {
  constructor(private readonly streams: Streams) {}

  /** This checks no rights. A repeat with the same id and `secret` returns the same token. */
  async enter(
    author: Enroller,
    deviceId: string,
    request: DeviceRequest,
    secret?: string,
  ): Promise<IssuedDevice> {
    const { principalId } = author;
    const enrolledBy = author.actor.id;
    const slug = await this.claim(author, deviceId, slugOf(request.name, request.kind));
    const { token, tokenHash } = mintToken({ kind: 'device', id: deviceId, principalId }, secret);
    const granted = { scopes: commonScopes(request.scopes), roles: [...new Set(request.roles)] };
    const data = { deviceId, principalId, ...request, ...granted, slug, tokenHash, enrolledBy };
    await this.streams.begin(devices, deviceId, author, (device) => registerDevice(device, data));
    return { id: deviceId, slug, token };
  }

  private async claim(author: Enroller, deviceId: string, wanted: string): Promise<string> {
    const { state } = await this.streams.decide(principals, author.principalId, author, {
      gather: async (principal, { now }) => {
        const claim = principal?.slugs.find(({ slug }) => slug === wanted);
        return claim && (await this.hasLapsed(claim, now)) ? claim.deviceId : undefined;
      },
      decide: (principal, formerHolder) =>
        claimSlug(existingPrincipal(principal), { wanted, deviceId, formerHolder }),
    });
    return state?.slugs.find((claim) => claim.deviceId === deviceId)?.slug ?? wanted;
  }

  /** We check this when the slug is wanted again, so a revocation needs no step to release it. */
  private async hasLapsed({ deviceId, at }: SlugClaim, now: Date): Promise<boolean> {
    const { state: holder } = await this.streams.load(devices, deviceId);
    return holder ? holder.revoked : now.getTime() - Date.parse(at) > ABANDONED_AFTER_MS;
  }
}

/** Makes the part of a tool's name that stands for its device: `[a-z0-9_-]{1,32}`. */
export function slugOf(name: string, fallback: string): string {
  const slug = name
    .normalize('NFKD')
    .replace(/[\p{M}'’]/gu, '')
    .toLowerCase()
    .replace(/[^a-z0-9_-]+/g, '-')
    .replace(/^-+/, '')
    .slice(0, 32)
    .replace(/-+$/, '');
  return slug || fallback;
}
