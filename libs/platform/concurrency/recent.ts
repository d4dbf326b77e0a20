export const MINUTE_MS = 60_000;

export function withinMinute(instants: readonly string[], now: Date): string[] {
  return instants.filter((at) => Math.abs(now.getTime() - Date.parse(at)) < MINUTE_MS);
}
