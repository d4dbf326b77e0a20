import { Module } from '@nestjs/common';
import { SessionsModule } from '#libs/sessions';
import { ProjectionsModule } from '#projections';
import { Outbox } from './outbox';
import { PeriodicSealer } from './periodic-sealer';
import { ProjectionRunner } from './projection-runner';
import { RevocationRecorder } from './revocation-recorder';
import { RunDriver } from './run-driver';
import { RunLoop } from './run-loop';
import { Timers } from './timers';

@Module({
  imports: [ProjectionsModule, SessionsModule],
  providers: [
    Outbox,
    PeriodicSealer,
    ProjectionRunner,
    RevocationRecorder,
    RunDriver,
    RunLoop,
    Timers,
  ],
})
export class WorkerModule {}
