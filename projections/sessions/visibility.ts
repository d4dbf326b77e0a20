import { sharedDeviceOf, type Grant } from '#libs/identity';
import { sessionsTable } from './projection';

/** Applies `isVisibleTo` in SQL, so that the pages of a list stay full. */
interface SessionFilter {
  readonly tables: readonly (typeof sessionsTable)[];
  /** The query binds this value to the parameter. */
  readonly value: string | null;
  /** Returns the condition for a column that holds a session's id. */
  readonly on: (column: string, parameter: string) => string;
}

export function sessionsVisibleTo(viewer: Grant): SessionFilter {
  const deviceId = sharedDeviceOf(viewer) ?? null;
  return {
    tables: deviceId === null ? [] : [sessionsTable],
    value: deviceId,
    on: (column, parameter) =>
      deviceId === null
        ? `${parameter}::text is null`
        : `${column} in (select id from throughline.sessions where shared_device_id = ${parameter})`,
  };
}
