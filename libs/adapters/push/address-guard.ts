import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { PushFailed } from './transport';

type Resolver = (name: string) => Promise<LookupAddress[]>;

const GLOBAL_UNICAST = ipaddr.IPv6.parseCIDR('2000::/3');
const NAT64 = ipaddr.IPv6.parseCIDR('64:ff9b::/96');

export class RefusedTarget extends PushFailed {}

/** Keeps the URLs that users give from reaching into the server's own network. */
export class AddressGuard {
  constructor(
    /** The hosts are spelled as in `URL.hostname`. */
    private readonly allowedHosts: readonly string[],
    private readonly resolve: Resolver = (name) => lookup(name, { all: true }),
  ) {}

  /** The caller must connect only to these addresses, because a second lookup could return others. */
  async addressesOf(url: URL): Promise<LookupAddress[]> {
    const host = url.hostname.replace(/\.$/, '');
    const isListed = this.allowedHosts.includes(host);
    if (url.protocol !== 'https:' && !(isListed && url.protocol === 'http:'))
      throw new RefusedTarget(
        'The URL must start with https://, unless its host is in push.allowPrivateHosts.',
      );

    const literal = host.replace(/^\[|\]$/g, '');
    const family = isIP(literal);
    const addresses = family ? [{ address: literal, family }] : await this.resolve(url.hostname);
    if (isListed || addresses.every(({ address }) => isPublic(address))) return addresses;
    throw new RefusedTarget(
      "The URL's host has a private address, and is not in push.allowPrivateHosts.",
    );
  }
}

function isPublic(text: string): boolean {
  const address = ipaddr.process(text);
  if (!(address instanceof ipaddr.IPv6)) return address.range() === 'unicast';
  if (address.match(NAT64)) return isPublic(address.toByteArray().slice(-4).join('.'));
  return address.match(GLOBAL_UNICAST) && address.range() === 'unicast';
}
