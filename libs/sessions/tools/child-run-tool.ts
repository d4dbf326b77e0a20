import { Injectable } from '@nestjs/common';
import { Invalid, type CallResult, type Suspension } from '#libs/contracts';
import { coreResult, declareTool, startChild } from '#libs/engine';
import { Leases, Streams } from '#libs/eventing';
import { newId } from '#libs/identity';
import { Limits } from '#libs/settings';
import { childAddressOf } from '../addresses';
import { AgentDirectory } from '../agents/directory';
import { sessions } from '../session';
import { BuiltIns } from './built-ins';
import type { Invocation } from './performer';

const RUN_CHILD = declareTool({
  name: 'delegate.run',
  description:
    'Hand a task to another agent, and wait for its answer. It sees nothing of this conversation but the task.',
  arguments: {
    required: {
      agent: { type: 'string', description: 'Its name, such as "default".' },
      task: { type: 'string', minLength: 1 },
    },
  },
  effect: 'read',
  requiredScopes: ['run.write'],
});

/** This tool starts a child run. The child exists before its parent is suspended for it. */
@Injectable()
export class ChildRunTool {
  constructor(
    private readonly streams: Streams,
    private readonly agents: AgentDirectory,
    private readonly leases: Leases,
    private readonly limits: Limits,
    builtIns: BuiltIns,
  ) {
    builtIns.add(RUN_CHILD, (call) => this.start(call));
  }

  private async start(
    invocation: Invocation<{ agent: string; task: string }>,
  ): Promise<CallResult | Suspension> {
    const { session, run, callId, arguments: args } = invocation;
    const depth = run.lineage?.permits.length ?? 0;
    if (depth >= this.limits.delegationDepth)
      return coreResult(
        'failed',
        'delegate.too_deep',
        `A task can be handed on ${depth} times, and no more.`,
      );
    const agent = await this.agents.latest(args.agent).catch((error: unknown) => {
      if (!(error instanceof Invalid)) throw error;
    });
    if (!agent) return coreResult('failed', 'delegate.unknown_agent', 'No agent has that name.');

    const [profile, own] = await Promise.all([
      this.agents.profileOf(agent),
      this.agents.profileOf(session.agent),
    ]);
    const child = childAddressOf(callId);
    const parent = { session, run, profile: own };
    const request = { ...child, parent, agent, profile, task: args.task, messageId: newId() };
    const { principalId } = session;
    const author = { actor: this.leases.actor, principalId, correlationId: run.id };
    await this.streams.begin(sessions, child.sessionId, author, (_, { revision }) =>
      startChild(revision, request),
    );
    return { kind: 'CHILD_RUN', callId, childSessionId: child.sessionId, childRunId: child.runId };
  }
}
