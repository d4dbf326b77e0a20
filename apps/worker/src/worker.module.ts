import { Module } from '@nestjs/common';
import { Outbox } from './outbox';
import { Projecting } from './projecting';
import { RunDriver } from './run-driver';
import { RunLoop } from './run-loop';
import { Sealing } from './sealing';
import { Timers } from './timers';

@Module({ providers: [Outbox, Projecting, RunDriver, RunLoop, Sealing, Timers] })
export class WorkerModule {}
