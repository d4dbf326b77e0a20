import { OutcomeUnknown, type LocalTool } from '#libs/client';
import type { CallResult } from '#libs/contracts';
import { coreResult, resultOf, unanswered, type LocalCall } from '#libs/engine';
import { abortScope, untilAborted } from '#libs/platform/concurrency';
import type { JsonObject } from '#libs/platform/json';
import { messageOf } from '#libs/platform/logging';
import { fitOutput } from '../fit-output';

/** A message, a step or an output of this size fits into one entry together with a delegation. */
export const MAX_CONTENT_BYTES = 256 * 1024;

/** A trail is uploaded into the log, which holds no bytes of images or other files. */
const TRAIL_ROOM = {
  textBytes: MAX_CONTENT_BYTES,
  binaryBytes: 0,
  omitted: 'The bytes were left out, because the call ran without the core.',
};

/** Runs a call whose dispatch is already in the trail. */
export async function perform(
  tool: LocalTool,
  call: LocalCall,
  stopping: AbortSignal,
): Promise<CallResult> {
  const { id: callId, arguments: args, dispatch } = call;
  const timeoutMs = Date.parse(dispatch?.device?.deadline ?? '') - Date.now();
  const { signal, end } = abortScope(stopping, timeoutMs);
  try {
    const abortion = untilAborted(signal).then(() => Promise.reject(new Error('aborted')));
    const running = tool.run(args as JsonObject, { callId, signal, progress: () => undefined });
    const output = await Promise.race([running, abortion]);
    return resultOf({ ok: true, output: fitOutput(output, TRAIL_ROOM) });
  } catch (error) {
    const uncertain = error instanceof OutcomeUnknown && !dispatch?.repeatable;
    if (!signal.aborted) return resultOf({ ok: false, error: messageOf(error), uncertain });
    const why = stopping.aborted
      ? coreResult('cancelled', 'run.ended', 'The run was cancelled.')
      : coreResult('failed', 'tool.timeout', 'The tool did not answer in time.');
    return unanswered(call, why);
  } finally {
    end();
  }
}
