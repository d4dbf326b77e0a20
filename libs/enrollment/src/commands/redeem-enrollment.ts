import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { Grants } from '#libs/access';
import { Registrar, assertMayEnroll } from '#libs/devices';
import { Streams, Unauthenticated } from '#libs/eventing';
import { SignInAttempts, newId } from '#libs/identity';
import type { IssuedDevice } from '#libs/protocol';
import { DeploymentKey } from '#libs/settings';
import { enrollmentIdOf } from '../codes';
import { enrollments, knownEnrollment, redeemEnrollment } from '../enrollment';

export class RedeemEnrollment extends Command<IssuedDevice> {
  constructor(
    readonly code: string,
    readonly address: string,
    readonly requestId: string,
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

  /** The code is spent first. A crash after that costs the code, and never makes two devices. */
  execute({ code, address, requestId }: RedeemEnrollment): Promise<IssuedDevice> {
    return this.attempts.attempt(address, async () => {
      const id = enrollmentIdOf(code, this.key);
      const { issuer, request } = knownEnrollment((await this.streams.load(enrollments, id)).state);
      const grant = await this.grants.of(issuer);
      if (grant.revoked)
        throw new Unauthenticated(`The ${issuer.kind} that issued this code has been revoked.`);
      assertMayEnroll(grant, request);

      const deviceId = newId();
      const author = { actor: { kind: 'device', id: deviceId }, correlationId: requestId };
      await this.streams.decide(enrollments, id, author, (enrollment, { now }) =>
        redeemEnrollment(knownEnrollment(enrollment), { deviceId, now }),
      );
      return this.registrar.register({ ...grant, requestId }, deviceId, request);
    });
  }
}
