import { Module } from '@nestjs/common';
import { handlersIn } from '#libs/eventing';
import { IdentityModule } from '#libs/identity';
import { AgentDirectory } from './agents/directory';
import { OutsideClaims } from './agents/outside/claims';
import { ModelTitles } from './agents/titles';
import { ModelTurns } from './agents/turns';
import { Drafts } from './drafts';
import * as handlers from './handlers';
import { LocalWorker } from './local-worker';
import { RunSequels } from './run-sequels';
import { RunTraces } from './run-traces';
import { Runs } from './runs';
import { BuiltIns } from './tools/built-ins';
import { CallAdvancer } from './tools/call-advancer';
import { CallChecker } from './tools/call-checker';
import { ChildRunTool } from './tools/child-run-tool';
import { McpServers } from './tools/mcp-servers';
import { ToolSets } from './tools/tool-sets';
import { Transcripts } from './transcripts';
import { BudgetGuard } from './usage/budget-guard';
import { Meter } from './usage/meter';
import { Reservations } from './usage/reservations';
import { Watchers } from './watchers';

@Module({
  imports: [IdentityModule],
  providers: [
    AgentDirectory,
    BudgetGuard,
    BuiltIns,
    CallAdvancer,
    CallChecker,
    ChildRunTool,
    Drafts,
    LocalWorker,
    McpServers,
    Meter,
    ModelTitles,
    ModelTurns,
    OutsideClaims,
    Reservations,
    RunSequels,
    RunTraces,
    Runs,
    ToolSets,
    Transcripts,
    Watchers,
    ...handlersIn(handlers),
  ],
  exports: [
    AgentDirectory,
    BuiltIns,
    CallChecker,
    Drafts,
    LocalWorker,
    Runs,
    ToolSets,
    Transcripts,
    Watchers,
  ],
})
export class SessionsModule {}
