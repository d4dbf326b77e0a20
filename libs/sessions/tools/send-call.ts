import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { CallFrame, CallResult, ConfirmFrame, Credential } from '#libs/contracts';
import {
  TOOL_CHANGED,
  callInFlightTo,
  confirmCall,
  judged,
  objectionIn,
  settled,
  timeToRun,
  unanswered,
  type Assessed,
} from '#libs/engine';
import { Streams } from '#libs/eventing';
import { authorOf } from '#libs/identity';
import { loadActive } from '../active-runs';
import { addressOf } from '../addresses';
import type { RunDecision } from '../run-decision';
import { Runs } from '../runs';
import { CallChecker } from './call-checker';

/**
 * A link asks this before it sends a dispatched call, at most once per link. It reads every grant
 * again, and returns the frame to send. A call that may no longer run is settled instead.
 */
export class RecheckCall extends Command<CallFrame | undefined> {
  constructor(
    readonly callId: string,
    readonly deviceId: string,
    readonly linkEpoch: number,
  ) {
    super();
  }
}

@CommandHandler(RecheckCall)
export class RecheckCallHandler implements ICommandHandler<RecheckCall> {
  constructor(
    private readonly streams: Streams,
    private readonly runs: Runs,
    private readonly checker: CallChecker,
  ) {}

  async execute({ callId, deviceId, linkEpoch }: RecheckCall): Promise<CallFrame | undefined> {
    const address = addressOf('call', callId);
    const assessed = await this.streams.loadTogether(async (others) => {
      const { session, run } = (await loadActive(others, address)) ?? {};
      const call = run && callInFlightTo(run, deviceId, callId);
      if (!session || !run || !call) return undefined;
      return (await this.checker.assess(session, run, [call], { others }))[0];
    });

    if (!assessed || 'rejection' in assessed || !assessed.tool.device) return undefined;
    const { call, device } = assessed;
    const target = call.dispatch?.device;
    if (!target || new Date() >= new Date(target.deadline)) return undefined;
    if (device?.link?.epoch !== linkEpoch) return undefined;

    const objection = objectionTo(assessed);
    if (!objection) {
      const { tool } = assessed.tool.device;
      const { argumentsDigest, proposedAt } = call;
      return {
        type: 'call',
        callId,
        tool,
        arguments: assessed.arguments,
        argumentsDigest,
        deadline: target.deadline,
        proposedAt,
        repeatable: call.dispatch.repeatable,
        confirmable: true,
      };
    }
    // The call was certainly never sent only if this is the link for which it was first dispatched.
    const isUnsent = target.linkEpoch === linkEpoch && call.stranded === 'never';
    const result = isUnsent ? objection : unanswered(call, objection);
    await this.runs.decideIfActive(address, (current) =>
      callInFlightTo(current, deviceId, callId)
        ? [judged(current, assessed), settled(current, callId, result)]
        : [],
    );
    return undefined;
  }
}

function objectionTo({ tool, device, ruling }: Assessed): CallResult | undefined {
  if (!device?.contracts.some((contract) => contract === tool.device?.contract))
    return TOOL_CHANGED;
  return ruling.kind === 'authorized' ? undefined : objectionIn(ruling);
}

/**
 * A device asks this just before it starts a call. It returns the milliseconds that the call has
 * left, or 0 if the call must not start. It reads the stream, so it sees every acknowledged
 * cancellation.
 */
export class ConfirmCall extends Command<number> {
  constructor(
    readonly device: Credential,
    readonly linkEpoch: number,
    readonly frame: ConfirmFrame,
  ) {
    super();
  }
}

@CommandHandler(ConfirmCall)
export class ConfirmCallHandler implements ICommandHandler<ConfirmCall> {
  constructor(private readonly runs: Runs) {}

  async execute({ device, linkEpoch, frame }: ConfirmCall): Promise<number> {
    const address = addressOf('call', frame.callId);
    const author = authorOf({ credential: device, requestId: address.runId });
    const confirm: RunDecision = (run) => {
      const call = callInFlightTo(run, device.id, frame.callId);
      return call ? confirmCall(run, call, linkEpoch, frame) : [];
    };
    const { state } = await this.runs.decideIfActive(address, confirm, author);
    const call = state?.run && callInFlightTo(state.run, device.id, frame.callId);
    return call ? timeToRun(call, linkEpoch, new Date()) : 0;
  }
}
