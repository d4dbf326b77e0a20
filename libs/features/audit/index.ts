import { Module } from '@nestjs/common';
import { handlersIn } from '#libs/eventing';
import { SessionsModule } from '#libs/sessions';
import { AuditedEraser } from './audited-eraser';
import * as handlers from './handlers';
import { Sealer } from './sealer';
import { SessionEraser } from './session-eraser';

export * from './aggregates';
export type { Filter } from './filter';
export * from './handlers';
export * from './ports';
export { Sealer, sealKeyOf } from './sealer';
export { AuditedEraser };

@Module({
  imports: [SessionsModule],
  providers: [AuditedEraser, Sealer, SessionEraser, ...handlersIn(handlers)],
  exports: [AuditedEraser, Sealer],
})
export class AuditModule {}
