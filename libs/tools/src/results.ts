import { jsonBytes, type Json } from '#libs/json';
import { MAX_OUTPUT_BYTES, cutError } from '#libs/protocol';
import { coreResult, type CallResult } from '#libs/sessions';

type Answer =
  | { readonly ok: true; readonly output?: Json }
  | { readonly ok: false; readonly error?: Json; readonly uncertain?: boolean };

/** Bounds and labels the answer of a device or server. It is untrusted, its errors too. */
export function resultOf(frame: Answer): CallResult {
  const trust = 'EXTERNAL_UNTRUSTED';
  if (frame.ok) {
    const output = frame.output ?? null;
    const bytes = jsonBytes(output);
    if (bytes <= MAX_OUTPUT_BYTES)
      return { outcome: 'succeeded', code: null, output, error: null, trust };
    const detail = `The tool ran, but its output of ${bytes} bytes is over the limit of ${MAX_OUTPUT_BYTES}.`;
    return coreResult('failed', 'tool.output_too_large', detail);
  }
  const given = frame.error ?? 'The device gave no reason.';
  const error = cutError(typeof given === 'string' ? given : JSON.stringify(given));
  return frame.uncertain
    ? { outcome: 'uncertain', code: 'tool.outcome_unknown', output: null, error, trust }
    : { outcome: 'failed', code: 'tool.error', output: null, error, trust };
}
