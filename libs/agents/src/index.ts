export { agents } from './agent';
export * from './agents.module';
export { PublishAgents } from './commands/publish-agents';
export { TakeStep } from './commands/take-step';
export { AgentFailure } from './turn';
