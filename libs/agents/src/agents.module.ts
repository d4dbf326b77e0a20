import { Global, Module } from '@nestjs/common';
import { AccessModule } from '#libs/access';
import { AgentVersions, SessionsModule } from '#libs/sessions';
import { PublishAgentsHandler } from './commands/publish-agents';
import { TakeStepHandler } from './commands/take-step';
import { AgentDirectory } from './directory';

@Global()
@Module({
  imports: [AccessModule, SessionsModule],
  providers: [
    AgentDirectory,
    { provide: AgentVersions, useExisting: AgentDirectory },
    PublishAgentsHandler,
    TakeStepHandler,
  ],
  exports: [AgentVersions],
})
export class AgentsModule {}
