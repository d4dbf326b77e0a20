import { Turns } from '#libs/concurrency';
import { digestOf } from '#libs/json';
import { messageOf } from '#libs/logging';
import { isRepeatable, type CallFrame, type ResultFrame } from '#libs/protocol';
import { argumentsProblem } from '#libs/schemas';
import type { Journal } from './journal';
import type { LocalTool } from './local-tool';

/** Runs each call at most once, however often it is sent, and answers a repeat with the first result. */
export class CallRunner {
  /** A repeat that arrives while its call still runs waits here, and then finds the result. */
  private readonly turns = new Turns();
  private readonly cancellations = new Map<string, AbortController>();

  constructor(
    private readonly tools: readonly LocalTool[],
    private readonly journal: Journal,
    private readonly report: (news: string) => void,
  ) {}

  /** Undefined for a call that was cancelled, which is never answered. */
  async answer(call: CallFrame): Promise<ResultFrame | undefined> {
    const cancellation = this.cancellations.get(call.callId) ?? new AbortController();
    this.cancellations.set(call.callId, cancellation);
    try {
      const result = await this.turns.take(call.callId, () =>
        this.runOnce(call, cancellation.signal),
      );
      return cancellation.signal.aborted ? undefined : result;
    } finally {
      this.cancellations.delete(call.callId);
    }
  }

  get running(): string[] {
    return [...this.cancellations.keys()];
  }

  cancel(callId: string): void {
    this.cancellations.get(callId)?.abort();
  }

  acknowledge(callId: string): Promise<void> {
    return this.turns.take(callId, () => this.journal.amend(callId, { acknowledged: true }));
  }

  private async runOnce(call: CallFrame, signal: AbortSignal): Promise<ResultFrame> {
    const { callId } = call;
    const tool = this.tools.find(({ offer }) => offer.name === call.tool);
    let earlier;
    try {
      earlier = await this.journal.begin(callId, call.deadline);
    } catch (error) {
      // Without the journal, nothing says whether an earlier copy of this call has run.
      this.report(`Could not write to the journal: ${messageOf(error)}`);
      return {
        type: 'result',
        callId,
        ok: false,
        uncertain: true,
        error: 'The device cannot use its journal.',
      };
    }
    if (earlier?.result) return earlier.result;
    if (earlier && !(tool && isRepeatable(tool.offer))) {
      return {
        type: 'result',
        callId,
        ok: false,
        uncertain: true,
        error: 'The device stopped while it ran this call.',
      };
    }

    let result: ResultFrame;
    try {
      signal.throwIfAborted();
      result = {
        type: 'result',
        callId,
        ok: true,
        output: await checked(tool, call).run(call.arguments, signal),
      };
      this.report(`${call.tool} succeeded`);
    } catch (error) {
      result = { type: 'result', callId, ok: false, error: messageOf(error) };
      this.report(`${call.tool} failed: ${messageOf(error)}`);
    }
    // The call has happened. Failing to note that must not cost its answer.
    await this.journal.amend(callId, { result }).catch((error: unknown) => {
      this.report(`Could not write to the journal: ${messageOf(error)}`);
    });
    return result;
  }
}

/** The device does not take the core's word that a call fits what it offered. */
function checked(tool: LocalTool | undefined, call: CallFrame): LocalTool {
  if (!tool) throw new Error('This device offers no such tool.');
  if (digestOf(call.arguments) !== call.argumentsDigest)
    throw new Error('The arguments do not match their digest.');
  if (Date.now() >= Date.parse(call.deadline))
    throw new Error("The call's deadline has passed, by this device's clock.");
  const problem = argumentsProblem(tool.offer.inputSchema, call.arguments);
  if (problem) throw new Error(problem);
  return tool;
}
