import { Controller, Get, Redirect } from '@nestjs/common';
import { ApiExcludeEndpoint, ApiTags } from '@nestjs/swagger';
import { Reader } from '#libs/eventing';
import { Health } from '#libs/protocol';
import { READ_MODELS } from '#projections';
import { Public } from '../http/access';
import { Answers } from '../http/openapi';

const PATIENCE_MS = 2000;

@ApiTags('Health')
@Controller()
export class HealthController {
  constructor(private readonly reader: Reader) {}

  @Get('health/live')
  @Public()
  @Answers(200, Health, 'The process is running')
  checkLive(): Health {
    return { status: 'ok' };
  }

  @Get('health/ready')
  @Public()
  @Answers(200, Health, 'The log answers, and every read model keeps up with it')
  async checkReady(): Promise<Health> {
    await this.reader.caughtUp(READ_MODELS, PATIENCE_MS);
    return { status: 'ok' };
  }

  @Get()
  @Public()
  @Redirect('docs')
  @ApiExcludeEndpoint()
  showDocs(): void {
    // The decorator answers.
  }
}
