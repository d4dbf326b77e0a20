import { STATUS_CODES } from 'node:http';
import { Catch, HttpException, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import {
  ERROR_CODES,
  RateLimited,
  Refusal,
  TooLarge,
  Unavailable,
  type Problem,
} from '#libs/contracts';
import { AppendTooLarge, CredentialsRejected, StoreUnavailable, isTemporary } from '#libs/eventing';
import { Log } from '#libs/platform/logging';

type Cause = Pick<Problem, 'status' | 'code' | 'detail'>;

const NO_ROUTE = 'There is no such route. They are listed at /docs.';
const UNEXPECTED = {
  status: 500,
  code: 'internal_error',
  detail: "The server's log has the cause.",
};

function translated(error: unknown): unknown {
  if (error instanceof AppendTooLarge) return new TooLarge(error.message);
  if (error instanceof CredentialsRejected)
    return new Unavailable(
      "The event store rejects this server's login. Its operator must correct EVENTSTORE_URL.",
    );
  if (error instanceof Refusal || !isTemporary(error)) return error;
  const store = error instanceof StoreUnavailable ? 'event store' : 'database';
  return new Unavailable(`The ${store} is not answering. Try again shortly.`);
}

/** Returns undefined for an unexpected error, whose text must stay in the log. */
function causeOf(error: unknown): Cause | undefined {
  if (error instanceof Refusal)
    return { status: ERROR_CODES[error.code].status, code: error.code, detail: error.message };
  // Nest and Fastify refuse some requests by themselves.
  if (!(error instanceof Error)) return undefined;
  const status: unknown =
    error instanceof HttpException ? error.getStatus() : Reflect.get(error, 'statusCode');
  if (typeof status !== 'number' || status >= 500) return undefined;
  const [code = 'invalid_request'] =
    Object.entries(ERROR_CODES).find(([, it]) => it.status === status) ?? [];
  return { status, code, detail: status === 404 ? NO_ROUTE : error.message };
}

/** Answers any error as RFC 9457 `application/problem+json`. */
export function sendProblem(reply: FastifyReply, error: unknown, log: Log): void {
  const requestId = reply.request.id;
  const cause = causeOf(translated(error)) ?? UNEXPECTED;
  if (cause === UNEXPECTED) log.error('a request failed', error, { requestId });
  const title = STATUS_CODES[cause.status] ?? '';
  const problem: Problem = { type: 'about:blank', title, ...cause, requestId };

  if (cause.status === 401) reply.header('www-authenticate', 'Bearer');
  if (cause.status === 503) reply.header('retry-after', 1);
  if (error instanceof RateLimited)
    reply.header('retry-after', Math.max(1, error.retryAfterSeconds));
  reply.status(cause.status).type('application/problem+json').send(JSON.stringify(problem));
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(private readonly log: Log) {}

  catch(error: unknown, host: ArgumentsHost): void {
    sendProblem(host.switchToHttp().getResponse(), error, this.log);
  }
}
