import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { CallResult, Credential, ResultFrame, UnstartedFrame } from '#libs/contracts';
import {
  NEVER_STARTED,
  answerLate,
  callSentTo,
  hasNeverStarted,
  resultOf,
  settleCall,
  type Call,
  type Run,
  type Session,
} from '#libs/engine';
import { Streams } from '#libs/eventing';
import { originOf } from '#libs/identity';
import { KeyedMutex } from '#libs/platform/concurrency';
import { CoreSecrets, redacted } from '#libs/settings';
import { addressOf } from '../addresses';
import { LargeOutputs } from '../ports';
import { Runs } from '../runs';
import { sessions } from '../session';
import { Transcripts } from '../transcripts';

/** Only the device that a call was dispatched to can answer it. The first answer is recorded. */
export class RecordResult extends Command<void> {
  constructor(
    readonly device: Credential,
    readonly frame: ResultFrame | UnstartedFrame,
  ) {
    super();
  }
}

@CommandHandler(RecordResult)
export class RecordResultHandler implements ICommandHandler<RecordResult> {
  /** A repeated frame waits for the first, and then finds its call settled. */
  private readonly mutex = new KeyedMutex();

  constructor(
    private readonly runs: Runs,
    private readonly streams: Streams,
    private readonly transcripts: Transcripts,
    private readonly outputs: LargeOutputs,
    private readonly secrets: CoreSecrets,
  ) {}

  execute({ device, frame }: RecordResult): Promise<void> {
    if (frame.type !== 'result') return this.recordUnstarted(device, frame);
    return this.mutex.run(frame.callId, async () => {
      const result = await this.resultOf(device, frame);
      // The call may have been answered through another node meanwhile.
      if (!(await this.settle(device, frame.callId, result))) await this.outputs.discard(result);
    });
  }

  /** Stores a late result if the device's report proves that an ended call never ran. */
  private async recordUnstarted(device: Credential, frame: UnstartedFrame): Promise<void> {
    const callIn = (run: Run): Call => callSentTo(run, device.id, frame.callId);
    await this.runs.decideFor({ credential: device }, 'call', frame.callId, {
      gather: (run) =>
        callIn(run).outcome !== null &&
        hasNeverStarted(callIn(run), frame) &&
        this.transcripts.endedUnanswered(device, frame.callId),
      decide: (run, isProven, { session }) =>
        isProven ? answerLate(session, run, callIn(run), NEVER_STARTED) : [],
    });
  }

  private async resultOf(device: Credential, frame: ResultFrame): Promise<CallResult> {
    if (!frame.ok)
      return resultOf({ ...frame, error: redacted(frame.error ?? null, this.secrets.redact) });
    const output = redacted(frame.output ?? null, this.secrets.redact);
    const session =
      this.outputs.needsArtifacts(output) && (await this.sessionIfUnanswered(device, frame.callId));
    return session
      ? this.outputs.keep(session, originOf(device), output)
      : resultOf({ ok: true, output });
  }

  /** Returns the call's session, unless the call already has its device's answer. */
  private async sessionIfUnanswered(
    device: Credential,
    callId: string,
  ): Promise<Session | undefined> {
    const awaiting = await this.runs.sessionAwaiting(device, callId);
    if (awaiting || !(await this.transcripts.endedUnanswered(device, callId))) return awaiting;
    return (await this.streams.load(sessions, addressOf('call', callId).sessionId)).state;
  }

  /** Returns false only if this result is certainly not in the log. */
  private async settle(device: Credential, callId: string, result: CallResult): Promise<boolean> {
    let wasFirst = false;
    const callIn = (run: Run): Call => callSentTo(run, device.id, callId);
    await this.runs.decideFor({ credential: device }, 'call', callId, {
      gather: (run) =>
        callIn(run).outcome !== null && this.transcripts.endedUnanswered(device, callId),
      decide: (run, isLate, { session }) => {
        const events = (isLate ? answerLate : settleCall)(session, run, callIn(run), result);
        wasFirst ||= events.length > 0;
        return events;
      },
    });
    return wasFirst;
  }
}
