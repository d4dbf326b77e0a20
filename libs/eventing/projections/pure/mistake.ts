/** A projection's code broke a rule. `word` names the field at fault, which helps to find its line. */
export class Mistake extends Error {
  constructor(
    message: string,
    readonly word?: string,
  ) {
    super(message);
  }
}

/** Runs a user's code, and knows the files that it came from. */
export interface Supervisor {
  run(work: () => void): void;
  /**
   * Returns the error's message after the file and line to blame. If the error was not thrown by the
   * user's code, the blame falls on the first of the suspect functions that the user wrote.
   */
  explain(error: unknown, suspects: readonly unknown[]): string;
}

/** Describes a value without quoting it, because it may hold what a user wrote. */
export function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (typeof value === 'number') return Number.isFinite(value) ? 'a number' : String(value);
  if (Array.isArray(value)) return 'a list';
  if (typeof value !== 'object') return `a ${typeof value}`;
  return isPlainObject(value) ? 'an object' : `an instance of ${value.constructor.name}`;
}

/** This also holds for the objects of another realm, such as a test runner's sandbox. */
export function isPlainObject(value: unknown): value is Readonly<Record<string, unknown>> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}
