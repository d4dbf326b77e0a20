import { Body, Controller, Get, Ip, Post, Req } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import { ApiExcludeEndpoint, ApiTags } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { IssueEnrollment, RedeemEnrollment } from '#libs/enrollment';
import type { Caller } from '#libs/identity';
import { EnrollmentView, IssuedDevice } from '#libs/protocol';
import { Addresses } from '../addresses';
import { Authenticated, Needs, Public } from '../http/access';
import { Answers } from '../http/openapi';
import { NewDevice, Redemption } from './devices.dto';

@ApiTags('Devices')
@Controller()
export class EnrollmentsController {
  constructor(
    private readonly commands: CommandBus,
    private readonly addresses: Addresses,
  ) {}

  @Post('v1/enrollments')
  @Needs('manager')
  @Answers(201, EnrollmentView, 'Make a one-time code with which a new device enrols itself')
  async issueEnrollment(
    @Authenticated() caller: Caller,
    @Body() body: NewDevice,
  ): Promise<EnrollmentView> {
    const { code, expiresAt } = await this.commands.execute(
      new IssueEnrollment(caller, body.request),
    );
    // In the fragment, which a browser sends to no server and no proxy's log.
    return { code, url: `${this.addresses.public}/enroll#${code}`, expiresAt };
  }

  @Post('v1/enrollments/redeem')
  @Public()
  @Answers(201, IssuedDevice, "Trade a code for a device's token, once")
  redeemEnrollment(
    @Body() { code }: Redemption,
    @Ip() address: string,
    @Req() request: FastifyRequest,
  ): Promise<IssuedDevice> {
    return this.commands.execute(new RedeemEnrollment(code, address, request.id));
  }

  @Get('enroll')
  @Public()
  @ApiExcludeEndpoint()
  explainLink(): string {
    return [
      'This link enrols a device with Throughline. Opening it has not used it up.',
      'On a computer, run:  throughline login <the whole link>',
      `From an app, send {"code": "<the part after #>"} to POST ${this.addresses.public}/v1/enrollments/redeem`,
      '',
    ].join('\n\n');
  }
}
