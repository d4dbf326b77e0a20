import { Module } from '@nestjs/common';
import { ReplayLogHandler, ReplayStreamHandler } from './replay';

@Module({ providers: [ReplayLogHandler, ReplayStreamHandler] })
export class AuditModule {}
