import { Turns } from '#libs/concurrency';
import { digestOf } from '#libs/json';
import { messageOf } from '#libs/logging';
import {
  MAX_CALL_TIMEOUT_MS,
  isRepeatable,
  type CallFrame,
  type ResultFrame,
} from '#libs/protocol';
import { argumentsProblem } from '#libs/schemas';
import { failure, success, uncertainty } from './answers';
import type { Journal } from './journal';
import { OutcomeUnknown, type LocalTool } from './local-tool';
import { Progress } from './progress';

/** One arrival of a call, with the tool that its link registered under that name. */
export interface Delivery {
  readonly call: CallFrame;
  readonly tool: LocalTool | undefined;
  readonly progress: (text: string) => void;
}

/** Runs each call at most once, however often it is sent, and answers a repeat with the first result. */
export class CallRunner {
  /** A repeat that arrives while its call still runs waits here, and then finds the result. */
  private readonly turns = new Turns();
  private readonly inHand = new Map<AbortController, string>();

  constructor(
    private readonly journal: Journal,
    private readonly report: (news: string) => void,
  ) {}

  /** Undefined for a call that was aborted: the core has given it an outcome, or will ask again. */
  async answer(delivery: Delivery): Promise<ResultFrame | undefined> {
    const { callId, deadline } = delivery.call;
    const abortion = new AbortController();
    const remainingMs = Math.min(Date.parse(deadline) - Date.now(), 2 * MAX_CALL_TIMEOUT_MS);
    const isLate = !(remainingMs > 0);
    const expire = (): void => {
      abortion.abort('its deadline passed');
    };
    const expiry = isLate ? undefined : setTimeout(expire, remainingMs);
    this.inHand.set(abortion, callId);
    try {
      const result = await this.turns.take(callId, () =>
        this.runOnce(delivery, isLate, abortion.signal).catch((error: unknown) => {
          // Without the journal, nothing says whether an earlier copy of this call has run.
          this.report(`Could not use the journal: ${messageOf(error)}`);
          return uncertainty(callId, 'The device cannot use its journal.');
        }),
      );
      return abortion.signal.aborted ? undefined : result;
    } finally {
      clearTimeout(expiry);
      this.inHand.delete(abortion);
    }
  }

  /** `why` completes the sentence "The call was aborted because …". */
  abort(why: string, only?: string): void {
    for (const [abortion, callId] of this.inHand)
      if ((only ?? callId) === callId) abortion.abort(why);
  }

  cancel(callId: string): Promise<void> {
    this.abort('it was cancelled', callId);
    return this.turns.take(callId, () =>
      this.journal.amend(callId, { acknowledged: true, result: null }),
    );
  }

  acknowledge(callId: string): Promise<void> {
    return this.turns.take(callId, () => this.journal.amend(callId, { acknowledged: true }));
  }

  private async runOnce(
    delivery: Delivery,
    isLate: boolean,
    signal: AbortSignal,
  ): Promise<ResultFrame | undefined> {
    const { call, tool } = delivery;
    const { callId, deadline } = call;
    // Not journalled: it may have lain in a socket during sleep, and come again with more time.
    const tooLate = failure(callId, "The call's deadline has passed, by this device's clock.");
    if (isLate && !(await this.journal.has(callId))) return tooLate;
    if (signal.aborted) return undefined;

    const earlier = await this.journal.begin(callId, deadline);
    if (earlier) {
      if (Date.parse(deadline) > Date.parse(earlier.deadline))
        await this.journal.amend(callId, { deadline });
      if (earlier.result ?? earlier.acknowledged) return earlier.result ?? undefined;
      if (!tool || !isRepeatable(tool.offer))
        return uncertainty(callId, 'The device stopped while it ran this call.');
      if (isLate) return tooLate;
    }

    const result = await this.run(delivery, signal);
    // The call has happened. Failing to note that must not cost its answer.
    await this.journal.amend(callId, { result }).catch((error: unknown) => {
      this.report(`Could not write to the journal: ${messageOf(error)}`);
    });
    return result ?? undefined;
  }

  /** Null for a call that was aborted, and may simply run again. */
  private async run(
    { call, tool, progress }: Delivery,
    signal: AbortSignal,
  ): Promise<ResultFrame | null> {
    const reporter = new Progress(progress);
    try {
      const output = await checked(tool, call).run(call.arguments, {
        signal,
        progress: reporter.note,
      });
      this.report(`${call.tool} succeeded`);
      return success(call.callId, output);
    } catch (error) {
      const why = signal.aborted
        ? `The call was aborted because ${String(signal.reason)}.`
        : messageOf(error);
      this.report(`${call.tool} failed: ${why.slice(0, 500)}`);
      if (!signal.aborted && !(error instanceof OutcomeUnknown)) return failure(call.callId, why);
      if (!tool || !isRepeatable(tool.offer)) return uncertainty(call.callId, why);
      return signal.aborted ? null : failure(call.callId, why);
    } finally {
      reporter.end();
    }
  }
}

/** The device does not take the core's word that a call fits what it registered. */
function checked(tool: LocalTool | undefined, call: CallFrame): LocalTool {
  if (!tool) throw new Error('This device offers no such tool.');
  if (digestOf(call.arguments) !== call.argumentsDigest)
    throw new Error('The arguments do not match their digest.');
  const problem = argumentsProblem(tool.offer.inputSchema, call.arguments);
  if (problem) throw new Error(problem);
  return tool;
}
