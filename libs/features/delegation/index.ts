import { Module } from '@nestjs/common';
import { handlersIn } from '#libs/eventing';
import { IdentityModule } from '#libs/identity';
import { SessionsModule } from '#libs/sessions';
import * as handlers from './handlers';

export * from './handlers';
export { trails } from './trail';

@Module({
  imports: [IdentityModule, SessionsModule],
  providers: handlersIn(handlers),
})
export class DelegationModule {}
