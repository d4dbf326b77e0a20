import { Module } from '@nestjs/common';
import { SetBudgetHandler } from './commands/set-budget';
import { Meter } from './meter';
import { GetBudgetHandler } from './queries/get-budget';

@Module({ providers: [Meter, SetBudgetHandler, GetBudgetHandler], exports: [Meter] })
export class UsageModule {}
