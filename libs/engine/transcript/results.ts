import {
  MAX_OUTPUT_BYTES,
  cutError,
  textOf,
  withoutBinaries,
  type CallResult,
  type Outcome,
  type Trust,
} from '#libs/contracts';
import { jsonBytes, type Json } from '#libs/platform/json';

type Answer =
  | { readonly ok: true; readonly output?: Json }
  | { readonly ok: false; readonly error?: Json; readonly uncertain?: boolean };

export function coreResult(outcome: Outcome, code: string, error: string): CallResult {
  return { outcome, code, output: null, error, trust: 'INTERNAL_TOOL' };
}

export function success(output: Json, trust: Trust = 'INTERNAL_TOOL'): CallResult {
  return { outcome: 'succeeded', code: null, output, error: null, trust };
}

export function toolError(error: string): CallResult {
  return coreResult('failed', 'tool.error', error);
}

export function unavailable(code: string, error: string): CallResult {
  return coreResult('unavailable', code, error);
}

export function invalidArguments(problem: string): CallResult {
  return coreResult('failed', 'tool.invalid_arguments', problem);
}

/**
 * Bounds and labels the answer of a device or a server. The answer is untrusted, and so are its
 * errors. The bytes of its binary parts are left out, since they must never enter the log.
 */
export function resultOf(frame: Answer): CallResult {
  const trust = 'EXTERNAL_UNTRUSTED';
  if (frame.ok) {
    const output = withoutBinaries(frame.output ?? null);
    const bytes = jsonBytes(output);
    if (bytes <= MAX_OUTPUT_BYTES) return success(output, trust);
    const detail = `The tool ran, but its output of ${bytes} bytes is over the limit of ${MAX_OUTPUT_BYTES}.`;
    return coreResult('failed', 'tool.output_too_large', detail);
  }
  const error = cutError(textOf(withoutBinaries(frame.error ?? 'The device gave no reason.')));
  return frame.uncertain
    ? { outcome: 'uncertain', code: 'tool.outcome_unknown', output: null, error, trust }
    : { outcome: 'failed', code: 'tool.error', output: null, error, trust };
}
