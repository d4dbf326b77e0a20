import { Injectable } from '@nestjs/common';
import { Grants } from '#libs/access';
import { devices, type Device } from '#libs/devices';
import { Streams } from '#libs/eventing';
import type { Credential, Grant } from '#libs/identity';
import type { JsonObject } from '#libs/json';
import { argumentsProblem } from '#libs/schemas';
import {
  Transcripts,
  coreResult,
  requestersOf,
  type Call,
  type CallResult,
  type Proposal,
  type Run,
  type Session,
} from '#libs/sessions';
import { authorize, type Ruling } from './authorize';
import type { Tool } from './tool';
import { ToolSets } from './tool-sets';

/** A call that names a pinned tool with fitting arguments, and what the gate says of it now. */
export interface Assessed {
  readonly call: Call;
  readonly tool: Tool;
  readonly arguments: JsonObject;
  readonly device: Device | undefined;
  readonly ruling: Ruling;
}

export type Assessment = Assessed | { readonly call: Call; readonly rejection: CallResult };

/** The reading half of the pipeline: resolves, validates and authorizes calls, and writes nothing. */
@Injectable()
export class Assessor {
  constructor(
    private readonly streams: Streams,
    private readonly transcripts: Transcripts,
    private readonly toolSets: ToolSets,
    private readonly grants: Grants,
  ) {}

  /** The calls are of one step, in order. */
  async assess(session: Session, run: Run, calls: readonly Call[]): Promise<Assessment[]> {
    const [tools, proposed, requesters] = await Promise.all([
      this.toolSets.read(session.toolSetId),
      this.withProposals(session, calls),
      Promise.all(requestersOf(run).map((credential) => this.grants.of(credential))),
    ]);
    return Promise.all(
      proposed.map(async ({ call, proposal }): Promise<Assessment> => {
        const tool = tools.find(({ name }) => name === proposal.tool);
        if (!tool) return { call, rejection: NOT_PINNED };
        // The arguments of a dispatched call have passed already, and cannot have changed.
        const problem = call.dispatch
          ? undefined
          : argumentsProblem(tool.inputSchema, proposal.arguments);
        if (problem)
          return { call, rejection: coreResult('failed', 'tool.invalid_arguments', problem) };

        const approval = run.approvals.findLast(({ callId }) => callId === call.id);
        const deviceId = tool.device?.id;
        const [device, executor, approver] = await Promise.all([
          deviceId ? this.streams.load(devices, deviceId) : undefined,
          this.grantOf(
            deviceId ? { kind: 'device', id: deviceId, principalId: session.principalId } : null,
          ),
          this.grantOf(approval?.resolvedBy ?? null),
        ]);
        const ruling = authorize(session, run, tool, approval, { requesters, executor, approver });
        return {
          call,
          tool,
          arguments: proposal.arguments as JsonObject,
          device: device?.state,
          ruling,
        };
      }),
    );
  }

  private async grantOf(credential: Credential | null): Promise<Grant | undefined> {
    return credential ? this.grants.of(credential) : undefined;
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

const NOT_PINNED = coreResult(
  'unavailable',
  'tool.not_registered',
  'This session has no such tool. It sees the tools that were attached, and within scope, when it opened.',
);
