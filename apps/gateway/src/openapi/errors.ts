import { STATUS_CODES } from 'node:http';
import { ERROR_CODES, Problem, pascalCase, referenceTo, type ErrorCode } from '#libs/contracts';
import { REQUEST_ID } from '../examples';
import type { Operation } from './operation';

const CODES = Object.keys(ERROR_CODES) as ErrorCode[];
const CONFLICT = 409;

const statusOf = (code: ErrorCode): number => ERROR_CODES[code].status;

/** Each status but 409 has one code, so all operations share its response. */
export const SHARED_RESPONSES = Object.fromEntries(
  CODES.filter((code) => statusOf(code) !== CONFLICT).map((code) => [
    pascalCase(code),
    responseFor([code]),
  ]),
);

/** Lists an operation's codes as `x-errors`, and explains them under their statuses. */
export function withErrors(operation: Operation, method: string): Operation {
  const all = new Set([...operation['x-errors'], ...impliedBy(operation, method)]);
  const codes = CODES.filter((code) => all.has(code));
  const conflicts = codes.filter((code) => statusOf(code) === CONFLICT);
  const responses = codes.map((code): [number | string, Operation['responses'][string]] => [
    code === 'internal_error' ? 'default' : statusOf(code),
    conflicts.includes(code)
      ? responseFor(conflicts)
      : { $ref: `#/components/responses/${pascalCase(code)}` },
  ]);
  return {
    ...operation,
    'x-errors': codes,
    responses: { ...operation.responses, ...Object.fromEntries(responses) },
  };
}

function impliedBy(operation: Operation, method: string): ErrorCode[] {
  const { 'x-needs': needs, 'x-idempotent': isKeyed, parameters } = operation;
  const codes: ErrorCode[] = ['invalid_request', 'internal_error', 'unavailable'];
  if (needs) codes.push('unauthenticated', 'rate_limited');
  if (needs && !needs.includes('token')) codes.push('forbidden');
  // An imported copy of a log refuses every write.
  if (method !== 'get') codes.push('forbidden', 'payload_too_large', 'unsupported_media_type');
  if (parameters.some((it) => it.in === 'path' || it.name === 'sessionId')) codes.push('not_found');
  if (parameters.some(({ name }) => name === 'Range')) codes.push('range_not_satisfiable');
  if (isKeyed) codes.push('idempotency_key_reused');
  return codes;
}

function responseFor(codes: readonly ErrorCode[]) {
  const retryAfter = { description: 'Wait this many seconds.', schema: { type: 'integer' } };
  const asksToWait = codes.includes('rate_limited') || codes.includes('unavailable');
  return {
    description: codes.map((code) => `\`${code}\`: ${ERROR_CODES[code].meaning}`).join('\n\n'),
    ...(asksToWait && { headers: { 'Retry-After': retryAfter } }),
    content: {
      'application/problem+json': {
        schema: referenceTo(Problem),
        examples: Object.fromEntries(codes.map((code) => [code, { value: exampleOf(code) }])),
      },
    },
  };
}

function exampleOf(code: ErrorCode): Problem {
  const { status, meaning: detail } = ERROR_CODES[code];
  const title = STATUS_CODES[status] ?? '';
  return { type: 'about:blank', title, status, code, detail, requestId: REQUEST_ID };
}
