import { Module } from '@nestjs/common';
import { Projecting } from './projecting';
import { RunDriver } from './run-driver';
import { RunLoop } from './run-loop';
import { Timers } from './timers';

@Module({ providers: [Projecting, RunDriver, RunLoop, Timers] })
export class WorkerModule {}
