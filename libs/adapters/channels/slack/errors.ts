import { WebAPIPlatformError, WebAPIRateLimitedError } from '@slack/web-api';
import { Throttled } from '../channel';

const TEMPORARY =
  /^(internal_error|fatal_error|service_unavailable|request_timeout|rate_?limited)$/;

export function throttledOr(error: unknown): unknown {
  return error instanceof WebAPIRateLimitedError ? new Throttled(error.retryAfter) : error;
}

/** Slack would answer the same request in the same way again. */
export function isPermanent(error: unknown): error is WebAPIPlatformError {
  return error instanceof WebAPIPlatformError && !TEMPORARY.test(error.data.error);
}

export function askForScope(scope: string): string {
  return `The Slack app needs the scope ${scope}, and must then be installed again.`;
}
