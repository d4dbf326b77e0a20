import type { CallFrame, ResultFrame, UnstartedFrame } from '#libs/contracts';
import { MAX_CALL_TIMEOUT_MS, cutError, isRepeatable } from '#libs/contracts/vocabulary';
import { KeyedMutex, untilAborted } from '#libs/platform/concurrency';
import { messageOf } from '../errors';
import type { Journal, JournalEntry } from './journal';
import { OutcomeUnknown, type LocalTool } from './local-tool';
import type { Platform } from './platform';
import { ProgressReporter } from './progress';

/** A delivery is one arrival of a call, with the tool that its link registered for it. */
export interface Delivery {
  readonly call: CallFrame;
  readonly tool: LocalTool | undefined;
  readonly linkEpoch: number;
  /** Asks the core how many milliseconds the call has left. With 0 it must not start. */
  readonly confirm: (unstartedOn?: number[]) => Promise<number>;
  readonly progress: (text: string) => void;
}

/** Runs each call at most once, however often it is sent, and answers a repeat with the first result. */
export class CallRunner {
  /** A repeat that arrives while its call still runs waits here, and then finds the result. */
  private readonly mutex = new KeyedMutex();
  private readonly active = new Map<AbortController, string>();

  constructor(
    private readonly journal: Journal,
    private readonly platform: Platform,
    private readonly report: (message: string) => void,
  ) {}

  /** Returns undefined for a call that was aborted or not started. The core ends it, or asks again. */
  async answer(delivery: Delivery): Promise<ResultFrame | undefined> {
    const { callId } = delivery.call;
    const controller = new AbortController();
    this.active.set(controller, callId);
    try {
      const result = await this.mutex.run(callId, () =>
        this.runOnce(delivery, controller).catch((error: unknown) => {
          // Without the journal, nothing says whether an earlier copy of this call has run.
          this.report(`Could not use the journal: ${messageOf(error)}`);
          return uncertainty(callId, 'The device cannot use its journal.');
        }),
      );
      return controller.signal.aborted ? undefined : result;
    } finally {
      this.active.delete(controller);
    }
  }

  /** `why` completes the sentence "The call was aborted because …". */
  abort(why: string, only?: string): void {
    for (const [controller, callId] of this.active)
      if ((only ?? callId) === callId) controller.abort(why);
  }

  /** Returns what became of the call, if that is known. A result is kept until acknowledged. */
  cancel(callId: string): Promise<ResultFrame | UnstartedFrame | undefined> {
    this.abort('it was cancelled', callId);
    return this.mutex.run(callId, async () => {
      const entry = await this.journal.read(callId);
      const completeSince = await this.journal.completeSince();
      if (completeSince && (!entry || entry.unstarted))
        return { type: 'unstarted', callId, unstartedOn: entry?.unstartedOn, completeSince };
      const result = entry?.result;
      if (result && !entry.acknowledged && (result.ok || !result.uncertain)) return result;
      await this.journal.acknowledge(callId);
      return undefined;
    });
  }

  acknowledge(callId: string): Promise<void> {
    return this.mutex.run(callId, () => this.journal.acknowledge(callId));
  }

  private async runOnce(
    delivery: Delivery,
    controller: AbortController,
  ): Promise<ResultFrame | undefined> {
    const { call, linkEpoch } = delivery;
    const { callId } = call;
    const { signal } = controller;
    const { entry, hasStarted } = await this.journal.begin(call);
    if (entry.result && !entry.acknowledged) return entry.result;
    if (!mayRunAgain(delivery)) {
      if (hasStarted)
        return entry.result ?? uncertainty(callId, 'The device stopped while it ran this call.');
      if (await this.journal.mayLackEntry(entry))
        return uncertainty(
          callId,
          'The device cannot tell whether it ran this call, which is older than its records.',
        );
    }

    // We ask after writing the journal, so that the call starts right upon the confirmation.
    const remainingMs = await timeLeft(delivery, entry, signal);
    if (signal.aborted || !(remainingMs > 0)) {
      if (!hasStarted) await this.journal.markUnstarted(callId, linkEpoch);
      return undefined;
    }
    const expire = (): void => {
      controller.abort('its deadline passed');
    };
    const expiry = setTimeout(expire, Math.min(remainingMs, 2 * MAX_CALL_TIMEOUT_MS));
    const result = await this.run(delivery, signal);
    clearTimeout(expiry);
    // The call has happened, so its answer must be sent even if the journal cannot record it.
    await this.journal.amend(callId, { result, acknowledged: false }).catch((error: unknown) => {
      this.report(`Could not write to the journal: ${messageOf(error)}`);
    });
    return result ?? undefined;
  }

  /** Returns null for a call that was aborted, and may simply run again. */
  private async run(delivery: Delivery, signal: AbortSignal): Promise<ResultFrame | null> {
    const { call, tool, progress } = delivery;
    const { callId } = call;
    const reporter = new ProgressReporter(progress);
    try {
      if (!tool) throw new Error('This device offers no such tool.');
      this.platform.vet?.(call, tool.offer);
      const output = await tool.run(call.arguments, { callId, signal, progress: reporter.update });
      this.report(`${call.tool} succeeded`);
      return { type: 'result', callId, ok: true, output: this.platform.fit?.(output) ?? output };
    } catch (error) {
      const why = signal.aborted
        ? `The call was aborted because ${String(signal.reason)}.`
        : messageOf(error);
      this.report(`${call.tool} failed: ${why.slice(0, 500)}`);
      if (!signal.aborted && !(error instanceof OutcomeUnknown)) return failure(callId, why);
      if (!mayRunAgain(delivery)) return uncertainty(callId, why);
      return signal.aborted ? null : failure(callId, why);
    } finally {
      reporter.end();
    }
  }
}

/** The deadline is by the core's clock, so we use it only if the core cannot confirm calls. */
async function timeLeft(
  { call, confirm }: Delivery,
  { unstartedOn }: JournalEntry,
  signal: AbortSignal,
): Promise<number> {
  if (!call.confirmable) return Date.parse(call.deadline) - Date.now();
  return Promise.race([confirm(unstartedOn), untilAborted(signal).then(() => 0)]);
}

/** A call may run again only if both the core and the device consider it repeatable. */
function mayRunAgain({ call, tool }: Delivery): boolean {
  return tool !== undefined && isRepeatable(tool.offer) && call.repeatable !== false;
}

function failure(callId: string, error: string): ResultFrame {
  return { type: 'result', callId, ok: false, error: cutError(error) };
}

function uncertainty(callId: string, error: string): ResultFrame {
  return { type: 'result', callId, ok: false, error: cutError(error), uncertain: true };
}
