import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { Unauthenticated, type IssuedDevice } from '#libs/contracts';
import { instantAfter } from '#libs/engine';
import { Streams } from '#libs/eventing';
import { DeploymentKey, Limits } from '#libs/settings';
import { Grants } from '../access/grants';
import { devices } from '../devices/device';
import type { DeviceRequest } from '../devices/events';
import { Registrar, assertMayEnroll } from '../devices/registrar';
import { authorOf, type Caller } from '../principals/grant';
import { SignInAttempts } from '../principals/sign-in-attempts';
import { codeFor, deviceFor, enrollmentIdOf } from './codes';
import { enrollments, issueEnrollment, knownEnrollment, redeemEnrollment } from './enrollment';

interface IssuedCode {
  readonly code: string;
  readonly expiresAt: string;
}

export class IssueEnrollment extends Command<IssuedCode> {
  constructor(
    readonly caller: Caller,
    readonly request: DeviceRequest,
    readonly idempotencyKey?: string,
  ) {
    super();
  }
}

@CommandHandler(IssueEnrollment)
export class IssueEnrollmentHandler implements ICommandHandler<IssueEnrollment> {
  constructor(
    private readonly streams: Streams,
    private readonly key: DeploymentKey,
    private readonly limits: Limits,
  ) {}

  async execute({ caller, request, idempotencyKey }: IssueEnrollment): Promise<IssuedCode> {
    assertMayEnroll(caller, request);
    const code = codeFor('enrollment', caller.credential, idempotencyKey, this.key);
    const expiresAt = instantAfter(new Date(), this.limits.enrollmentTtlSeconds * 1000);
    const id = enrollmentIdOf(code, this.key);
    const { state } = await this.streams.begin(enrollments, id, authorOf(caller), (enrollment) =>
      issueEnrollment(enrollment, { issuer: caller.credential, request, expiresAt }),
    );
    return { code, expiresAt: state?.expiresAt ?? expiresAt };
  }
}

export class RedeemEnrollment extends Command<IssuedDevice> {
  constructor(
    readonly code: string,
    readonly address: string,
    readonly requestId: string,
    readonly idempotencyKey?: string,
  ) {
    super();
  }
}

@CommandHandler(RedeemEnrollment)
export class RedeemEnrollmentHandler implements ICommandHandler<RedeemEnrollment> {
  constructor(
    private readonly streams: Streams,
    private readonly grants: Grants,
    private readonly registrar: Registrar,
    private readonly attempts: SignInAttempts,
    private readonly key: DeploymentKey,
  ) {}

  /** The code is spent first, so it never makes two devices. A repeat finishes what a crash left. */
  execute({ code, address, requestId, idempotencyKey }: RedeemEnrollment): Promise<IssuedDevice> {
    return this.attempts.attempt(address, async () => {
      const id = enrollmentIdOf(code, this.key);
      const { issuer, request } = knownEnrollment((await this.streams.load(enrollments, id)).state);
      const grant = await this.grants.of(issuer);
      if (grant.revoked)
        throw new Unauthenticated(`The ${issuer.kind} that issued this code has been revoked.`);
      assertMayEnroll(grant, request);

      const { deviceId, secret } = deviceFor(code, idempotencyKey, this.key);
      const author = { actor: { kind: 'device', id: deviceId }, correlationId: requestId };
      await this.streams.decide(enrollments, id, author, (enrollment, { now }) =>
        redeemEnrollment(knownEnrollment(enrollment), { deviceId, now }),
      );
      if ((await this.streams.load(devices, deviceId)).state?.revoked)
        throw new Unauthenticated('The device that used this code has been revoked.');
      return this.registrar.enter(
        authorOf({ credential: issuer, requestId }),
        deviceId,
        request,
        secret,
      );
    });
  }
}
