export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** Only scalars fit, so that a request, an event or a row cannot be logged whole by accident. */
export type LogFields = Readonly<Record<string, string | number | boolean | null | undefined>>;

/** Writes JSON Lines to standard error. Log ids and codes, and never a token or a user's text. */
export class Log {
  constructor(private readonly threshold: LogLevel) {}

  debug(message: string, fields: LogFields = {}): void {
    this.write('debug', message, fields);
  }

  info(message: string, fields: LogFields = {}): void {
    this.write('info', message, fields);
  }

  warn(message: string, fields: LogFields = {}): void {
    this.write('warn', message, fields);
  }

  /** An error's own properties are left out: drivers put rows and request bodies there. */
  error(message: string, error: unknown, fields: LogFields = {}): void {
    const stack = error instanceof Error ? error.stack : undefined;
    this.write('error', message, { ...fields, error: messageOf(error), stack });
  }

  failure(message: string): (error: unknown) => void {
    return (error) => {
      this.error(message, error);
    };
  }

  private write(level: LogLevel, msg: string, fields: LogFields): void {
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(this.threshold)) return;
    process.stderr.write(`${JSON.stringify({ level, time: new Date(), ...fields, msg })}\n`);
  }
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  const code: unknown = typeof error === 'object' && error ? Reflect.get(error, 'code') : undefined;
  return typeof code === 'string' ? code : undefined;
}
