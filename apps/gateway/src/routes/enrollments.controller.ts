import { Body, Controller, Ip, Post, Req } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { EnrollmentView, IssuedDevice } from '#libs/contracts';
import { IssueEnrollment, RedeemEnrollment, type Caller } from '#libs/identity';
import { Addresses } from '../addresses';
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
  @Responds(201, EnrollmentView, 'Make a one-time code with which a new device enrols itself')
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
  @Idempotent('Use a random secret. A repeat with the same code and key gets the same token.')
  @Responds(201, IssuedDevice, "Trade a code for a device's token, once")
  redeemEnrollment(
    @Body() { code }: Redemption,
    @Ip() address: string,
    @Req() request: FastifyRequest,
    @IdempotencyKey() key?: string,
  ) {
    return this.commands.execute(new RedeemEnrollment(code, address, request.id, key));
  }
}
