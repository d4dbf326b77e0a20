import { Module } from '@nestjs/common';
import { Grants } from './grants';

@Module({ providers: [Grants], exports: [Grants] })
export class AccessModule {}
