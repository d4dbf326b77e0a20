import { Module } from '@nestjs/common';
import { handlersIn } from '#libs/eventing';
import { SessionsModule } from '#libs/sessions';
import { AuditedEraser } from './audited-eraser';
import * as handlers from './handlers';
import { Involvements } from './involvements';
import { LogSearch } from './log-search';
import { Sealer } from './sealer';
import { SessionEraser } from './session-eraser';

export * from './aggregates';
export { NAME_PATTERN, facetsOf, nameOrNull, type Facets, type Filter } from './filter';
export * from './handlers';
export { partyOf } from './parties';
export * from './ports';
export { requesterIdsIn } from './requesters';
export { Sealer, sealKeyOf } from './sealer';
export { AuditedEraser };

@Module({
  imports: [SessionsModule],
  providers: [
    AuditedEraser,
    Involvements,
    LogSearch,
    Sealer,
    SessionEraser,
    ...handlersIn(handlers),
  ],
  exports: [AuditedEraser, Sealer],
})
export class AuditModule {}
