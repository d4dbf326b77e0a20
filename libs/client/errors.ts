import type { Schemas } from './routes';

/** The server answered, and refused. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    detail: string,
    readonly retryAfterSeconds = 0,
  ) {
    super(detail);
  }

  static async from(response: Response): Promise<ApiError> {
    const problem = (await response.json().catch(() => null)) as Partial<Schemas['Problem']> | null;
    const detail =
      problem?.detail ?? `The server answered ${response.status} ${response.statusText}.`;
    const retryAfterSeconds = Number(response.headers.get('retry-after')) || 0;
    const code = problem?.code ?? 'unexpected_answer';
    return new ApiError(response.status, code, detail, retryAfterSeconds);
  }
}

export class Unreachable extends Error {
  constructor(url: string, failure: unknown) {
    // `fetch` says only that it failed; the reason is its cause.
    const cause = failure instanceof Error ? (failure.cause ?? failure) : failure;
    const reason: unknown = cause instanceof AggregateError ? cause.errors[0] : cause;
    super(`Cannot reach the server at ${url} (${messageOf(reason)}).`, { cause });
  }
}

/** Tells whether the same request may well succeed later. */
export function isTransient(error: unknown): boolean {
  return (
    error instanceof Unreachable ||
    (error instanceof ApiError && (error.status >= 500 || error.status === 429))
  );
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
