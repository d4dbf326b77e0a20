import { Body, Controller, Ip, Post, Req } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import { ApiHeader, ApiTags } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { EnrollmentView, IssuedDevice } from '#libs/contracts';
import { IssueEnrollment, RedeemEnrollment, type Caller } from '#libs/identity';
import { Addresses } from '../addresses';
import { DEVICE_TOKEN, IDS, SCOPES, TEN_MINUTES_LATER } from '../examples';
import { Authenticated, Needs, Public } from '../http/access';
import { Described, Text } from '../http/fields';
import { Responds } from '../http/openapi';
import { IdempotencyKey, Idempotent } from '../http/parameters';
import { NewDevice } from './devices.dto';

class Redemption {
  @Described('Letter case, spaces and dashes do not matter.')
  @Text({ minLength: 1, maxLength: 200 })
  code!: string;
}

@ApiTags('Devices')
@Controller('v1/enrollments')
export class EnrollmentsController {
  constructor(
    private readonly commands: CommandBus,
    private readonly addresses: Addresses,
  ) {}

  @Post()
  @Needs('manager')
  @Idempotent()
  @Responds(201, EnrollmentView, 'Make a one-time code with which a new device enrols itself', {
    description:
      'The code works once, for ten minutes, and only while its issuer holds what it grants. Show `url` as a link or a QR code. The new device trades the code at `POST /v1/enrollments/redeem`.',
    example: {
      body: { name: 'phone', kind: 'mobile', scopes: SCOPES },
      answer: {
        code: IDS.enrollmentCode,
        url: `http://127.0.0.1:4180/enroll#${IDS.enrollmentCode}`,
        expiresAt: TEN_MINUTES_LATER,
      },
    },
  })
  async issueEnrollment(
    @Authenticated() caller: Caller,
    @Body() body: NewDevice,
    @IdempotencyKey() key?: string,
  ) {
    const { code, expiresAt } = await this.commands.execute(
      new IssueEnrollment(caller, body.request, key),
    );
    return { code, url: this.addresses.linkFor(code), expiresAt };
  }

  @Post('redeem')
  @Public()
  @ApiHeader({
    name: 'Idempotency-Key',
    required: false,
    description: 'Use a random secret. A repeat with the same code and key gets the same token.',
  })
  @Responds(201, IssuedDevice, "Trade a code for a device's token, once", {
    description:
      'This needs no token. A wrong, used or expired code is a 401, and an address that sends too many is locked out for a while. Send an `Idempotency-Key`, or a lost answer loses the token.',
    errors: ['unauthenticated', 'rate_limited'],
    example: {
      body: { code: IDS.enrollmentCode },
      answer: { id: IDS.devices, slug: 'phone', token: DEVICE_TOKEN },
    },
  })
  redeemEnrollment(
    @Body() { code }: Redemption,
    @Ip() address: string,
    @Req() request: FastifyRequest,
    @IdempotencyKey() key?: string,
  ) {
    return this.commands.execute(new RedeemEnrollment(code, address, request.id, key));
  }
}
