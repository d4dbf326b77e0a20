import { MAX_DEPTH, depthOf, jsonBytes, type Json } from '#libs/json';
import { MAX_OUTPUT_BYTES, cutError, type ResultFrame } from '#libs/protocol';

/** The call has happened, so output that the core would refuse is cut, as text, and says so. */
export function success(callId: string, output: Json): ResultFrame {
  const bytes = jsonBytes(output);
  const fits = bytes <= MAX_OUTPUT_BYTES && depthOf(output) < MAX_DEPTH;
  return { type: 'result', callId, ok: true, output: fits ? output : cut(output, bytes) };
}

export function failure(callId: string, error: string): ResultFrame {
  return { type: 'result', callId, ok: false, error: cutError(error) };
}

export function uncertainty(callId: string, error: string): ResultFrame {
  return { type: 'result', callId, ok: false, error: cutError(error), uncertain: true };
}

function cut(output: Json, bytes: number): string {
  const mark = `… [cut by the device: the output had ${bytes} bytes]`;
  let text = (typeof output === 'string' ? output : JSON.stringify(output)).slice(
    0,
    MAX_OUTPUT_BYTES,
  );
  while (jsonBytes(text + mark) > MAX_OUTPUT_BYTES) text = text.slice(0, text.length * 0.9);
  return text + mark;
}
