import { GrammyError, HttpError } from 'grammy';
import { codeOf } from '#libs/platform/logging';
import { Throttled } from '../channel';

const HINTS: Partial<Record<number, string>> = {
  401: ' Check surfaces.telegram.token.',
  404: ' Check surfaces.telegram.token.',
  409: ' Another program polls for this bot, or it has a webhook.',
};

/** Telegram would answer the same request in the same way again. */
export function isRefusal(error: unknown): error is GrammyError {
  return error instanceof GrammyError && [400, 403, 413].includes(error.error_code);
}

/** The library's own errors refer to the URL, which holds the token. */
export function withoutToken(error: unknown): unknown {
  if (error instanceof HttpError)
    return new Error(`Telegram could not be reached: ${codeOf(error.error) ?? 'no answer'}.`);
  if (!(error instanceof GrammyError)) return error;
  if (error.error_code === 429) return new Throttled(error.parameters.retry_after ?? 1);
  return new Error(`Telegram answered ${error.error_code}.${HINTS[error.error_code] ?? ''}`);
}
