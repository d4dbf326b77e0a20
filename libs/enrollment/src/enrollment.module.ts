import { Module } from '@nestjs/common';
import { AccessModule } from '#libs/access';
import { DevicesModule } from '#libs/devices';
import { IdentityModule } from '#libs/identity';
import { IssueEnrollmentHandler } from './commands/issue-enrollment';
import { RedeemEnrollmentHandler } from './commands/redeem-enrollment';

@Module({
  imports: [AccessModule, DevicesModule, IdentityModule],
  providers: [IssueEnrollmentHandler, RedeemEnrollmentHandler],
})
export class EnrollmentModule {}
