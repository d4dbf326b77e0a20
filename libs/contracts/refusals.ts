import type { ErrorCode } from './error-codes';

/** The rules do not allow a request, and nothing was stored. The code is stable, but the text is not. */
export class Refusal extends Error {
  constructor(
    readonly code: ErrorCode,
    detail: string,
  ) {
    super(detail);
  }
}

export class Invalid extends Refusal {
  constructor(detail: string) {
    super('invalid_request', detail);
  }
}

export class Unauthenticated extends Refusal {
  constructor(detail: string) {
    super('unauthenticated', detail);
  }
}

export class Forbidden extends Refusal {
  constructor(detail: string) {
    super('forbidden', detail);
  }
}

/** This also answers for what belongs to somebody else, so that its existence stays unknown. */
export class NotFound extends Refusal {
  constructor(what: string) {
    super('not_found', `There is no such ${what}.`);
  }
}

export class Conflict extends Refusal {}

/** The log refers to something that it does not hold, as an import of a part of it does. */
export class MissingFromLog extends Conflict {
  constructor(what: string) {
    super(
      'log_incomplete',
      `The log lacks ${what}. If it is a partial import, use the audit commands.`,
    );
  }
}

export class TooLarge extends Refusal {
  constructor(detail: string) {
    super('payload_too_large', detail);
  }
}

export class RateLimited extends Refusal {
  constructor(
    detail: string,
    readonly retryAfterSeconds: number,
  ) {
    super('rate_limited', detail);
  }
}

export class Unavailable extends Refusal {
  constructor(detail: string) {
    super('unavailable', detail);
  }
}
