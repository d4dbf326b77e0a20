import { Injectable } from '@nestjs/common';
import type { Credential, Proposal } from '#libs/contracts';
import {
  Policy,
  approvalFor,
  authorize,
  circumstancesOf,
  invalidArguments,
  requestersOf,
  unavailable,
  type Assessment,
  type Call,
  type Run,
  type Session,
} from '#libs/engine';
import { SchemaChecker } from '#libs/engine/schemas';
import { Streams } from '#libs/eventing';
import { Grants, devices } from '#libs/identity';
import type { JsonObject } from '#libs/platform/json';
import { AgentDirectory } from '../agents/directory';
import { Transcripts } from '../transcripts';
import { ToolSets } from './tool-sets';

/** Resolves, validates and authorizes calls for the engine's pipeline. It writes nothing. */
@Injectable()
export class CallChecker {
  constructor(
    private readonly streams: Streams,
    private readonly transcripts: Transcripts,
    private readonly toolSets: ToolSets,
    private readonly grants: Grants,
    private readonly agents: AgentDirectory,
    private readonly schemas: SchemaChecker,
    private readonly policy: Policy,
  ) {}

  /** The calls must belong to one step, and be in order. */
  async assess(session: Session, run: Run, calls: readonly Call[]): Promise<Assessment[]> {
    const [tools, agent, proposed] = await Promise.all([
      this.toolSets.read(session.toolSetId),
      this.agents.profileOf(session.agent),
      this.withProposals(session, calls),
    ]);
    const resolved = proposed.map(({ call, proposal }) => ({
      call,
      args: proposal.arguments,
      tool: tools.find(({ name }) => name === proposal.tool),
      approval: approvalFor(run, call.id),
    }));

    // A call with an approval or a dispatch was validated before, and its arguments are fixed.
    const checks = resolved.flatMap(({ call, tool, args, approval }) =>
      tool && !call.dispatch && !approval ? { id: call.id, schema: tool.inputSchema, args } : [],
    );
    const found = await this.schemas.argumentsProblems(checks);
    const problems = new Map(checks.map(({ id }, n) => [id, found[n]]));

    const grantOf = oncePerId((credential: Credential) => this.grants.of(credential));
    const deviceOf = oncePerId(({ id }: Credential) => this.streams.load(devices, id));
    return Promise.all(
      resolved.map(async ({ call, args, tool, approval }): Promise<Assessment> => {
        const problem = problems.get(call.id);
        if (!tool) return { call, rejection: NOT_PINNED };
        if (problem) return { call, rejection: invalidArguments(problem) };

        const lender: Credential | null = tool.device && {
          kind: 'device',
          id: tool.device.id,
          principalId: session.principalId,
        };
        const [requesters, device, executor, approver] = await Promise.all([
          Promise.all(requestersOf(run).map(grantOf)),
          lender ? deviceOf(lender) : undefined,
          lender ? grantOf(lender) : undefined,
          approval?.resolvedBy ? grantOf(approval.resolvedBy) : undefined,
        ]);
        const use = { tool, arguments: args as JsonObject };
        const ruling = authorize(
          this.policy,
          { ...use, ...circumstancesOf(session, run, agent), approval },
          { requesters, executor, approver },
        );
        return { call, ...use, device: device?.state, ruling };
      }),
    );
  }

  /** Tells whether the run could call this built-in tool now, without asking anybody. */
  async allows(session: Session, run: Run, name: string, args: JsonObject): Promise<boolean> {
    const tool = (await this.toolSets.read(session.toolSetId)).find((it) => it.name === name);
    if (!tool) return false;
    const [agent, ...requesters] = await Promise.all([
      this.agents.profileOf(session.agent),
      ...requestersOf(run).map((credential) => this.grants.of(credential)),
    ]);
    const request = { tool, arguments: args, ...circumstancesOf(session, run, agent) };
    return authorize(this.policy, request, { requesters }).kind === 'authorized';
  }

  private async withProposals(
    session: Session,
    calls: readonly Call[],
  ): Promise<{ call: Call; proposal: Proposal }[]> {
    const first = calls[0]?.revision ?? 0;
    const count = (calls.at(-1)?.revision ?? -1) - first + 1;
    const proposed = [];
    for await (const event of this.transcripts.read(session.id, first, count)) {
      const call = calls.find(({ revision }) => revision === event.revision);
      if (call && event.type === 'tool.proposed') proposed.push({ call, proposal: event.data });
    }
    return proposed;
  }
}

function oncePerId<T>(read: (credential: Credential) => T): (credential: Credential) => T {
  const known = new Map<string, T>();
  return (credential) => {
    const value = known.get(credential.id) ?? read(credential);
    known.set(credential.id, value);
    return value;
  };
}

const NOT_PINNED = unavailable(
  'tool.not_registered',
  'This session has no such tool. It sees those that were attached, and within scope, when it opened or last refreshed its tools.',
);
