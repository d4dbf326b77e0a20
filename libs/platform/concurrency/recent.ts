export const MINUTE_MS = 60_000;

/** Returns the instants that still count towards a limit per minute. */
export function withinMinute(instants: readonly string[], now: Date): string[] {
  return instants.filter((at) => Math.abs(now.getTime() - Date.parse(at)) < MINUTE_MS);
}
