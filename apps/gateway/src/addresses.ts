import type { Server } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import { networkInterfaces } from 'node:os';
import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { Settings } from '#libs/settings';

@Injectable()
export class Addresses {
  constructor(
    private readonly settings: Settings,
    private readonly http: HttpAdapterHost,
  ) {}

  /** Other devices use this address. */
  get public(): string {
    const external = (): string | undefined =>
      Object.values(networkInterfaces())
        .flat()
        .find((candidate) => candidate?.family === 'IPv4' && !candidate.internal)?.address;
    return this.settings.publicUrl ?? this.listening(external);
  }

  /** This machine uses this address. With TLS it is the public one, which the certificate names. */
  get local(): string {
    return this.settings.tls ? this.public : this.listening(() => undefined);
  }

  /** The code is in the fragment, which a browser sends to no server and no proxy's log. */
  linkFor(code: string): string {
    return `${this.public}/enroll#${code}`;
  }

  /** "All interfaces" is not an address that anybody can connect to. */
  private listening(insteadOfAll: () => string | undefined): string {
    const { address, port } = (
      this.http.httpAdapter.getHttpServer() as Server
    ).address() as AddressInfo;
    const host =
      address === '0.0.0.0' || address === '::'
        ? (insteadOfAll() ?? '127.0.0.1')
        : this.settings.host;
    return `${this.settings.tls ? 'https' : 'http'}://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  }
}
