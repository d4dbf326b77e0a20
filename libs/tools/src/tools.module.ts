import { Global, Module } from '@nestjs/common';
import { AccessModule } from '#libs/access';
import { SessionsModule, ToolPinning } from '#libs/sessions';
import { Assessor } from './assessor';
import { AdvanceCallsHandler } from './commands/advance-calls';
import { ClearCallHandler } from './commands/clear-call';
import { RecordResultHandler } from './commands/record-result';
import { ToolSets } from './tool-sets';

/** Global, like every module that fills another feature's port. */
@Global()
@Module({
  imports: [AccessModule, SessionsModule],
  providers: [
    Assessor,
    ToolSets,
    { provide: ToolPinning, useExisting: ToolSets },
    AdvanceCallsHandler,
    ClearCallHandler,
    RecordResultHandler,
  ],
  exports: [ToolPinning],
})
export class ToolsModule {}
