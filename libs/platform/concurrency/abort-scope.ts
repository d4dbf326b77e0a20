export interface AbortScope {
  readonly signal: AbortSignal;
  readonly end: () => void;
}

/** All scopes share this reason, because making a new one would capture a stack trace. */
const ENDED: unknown = AbortSignal.abort().reason;

/**
 * Makes a signal that aborts with its parent, after the timeout, or when `end` is called. The caller
 * must call `end`. Unlike `AbortSignal.any`, it then leaves no listener on a long-lived parent.
 */
export function abortScope(parent?: AbortSignal, timeoutMs?: number): AbortScope {
  const controller = new AbortController();
  const end = (): void => {
    clearTimeout(timer);
    parent?.removeEventListener('abort', end);
    controller.abort(ENDED);
  };
  const timer = timeoutMs === undefined ? undefined : setTimeout(end, timeoutMs);
  parent?.addEventListener('abort', end);
  if (parent?.aborted) end();
  return { signal: controller.signal, end };
}
