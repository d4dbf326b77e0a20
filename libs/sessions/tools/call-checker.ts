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
import { Streams, type ChainedEvent, type Loader } from '#libs/eventing';
import { Grants, devices } from '#libs/identity';
import type { JsonObject } from '#libs/platform/json';
import { AgentDirectory } from '../agents/directory';
import { sessionEvents, sessions } from '../session';
import { ToolSets } from './tool-sets';

interface Sources {
  /** The grants and the devices are loaded from here. */
  readonly others: Loader;
  /** These events of the session are about to be stored, and may hold the calls' proposals. */
  readonly unstored?: readonly ChainedEvent[];
}

/** Resolves, validates and authorizes calls for the engine's pipeline. It writes nothing. */
@Injectable()
export class CallChecker {
  constructor(
    private readonly streams: Streams,
    private readonly toolSets: ToolSets,
    private readonly grants: Grants,
    private readonly agents: AgentDirectory,
    private readonly schemas: SchemaChecker,
    private readonly policy: Policy,
  ) {}

  /** The calls must belong to one step, and be in order. */
  async assess(
    session: Session,
    run: Run,
    calls: readonly Call[],
    { others, unstored = [] }: Sources,
  ): Promise<Assessment[]> {
    const [tools, agent, proposed] = await Promise.all([
      this.toolSets.read(session.toolSetId),
      this.agents.profileOf(session.agent),
      this.withProposals(session, calls, unstored),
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

    const grantOf = oncePerId((credential: Credential) => this.grants.of(credential, others));
    const deviceOf = oncePerId(({ id }: Credential) => others.load(devices, id));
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
          { approval, ...use, ...circumstancesOf(session, run, agent) },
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
    unstored: readonly ChainedEvent[],
  ): Promise<{ call: Call; proposal: Proposal }[]> {
    const first = calls[0]?.revision ?? 0;
    const end = Math.min((calls.at(-1)?.revision ?? -1) + 1, unstored[0]?.revision ?? Infinity);
    const events = [];
    for await (const page of this.streams.history(sessions, session.id, first, end))
      events.push(...page);
    events.push(...unstored.flatMap((event) => sessionEvents.read(event) ?? []));
    return events.flatMap((event) => {
      const call = calls.find(({ revision }) => revision === event.revision);
      return call && event.type === 'tool.proposed' ? { call, proposal: event.data } : [];
    });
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
