import { RateLimited, type Refresh, type SessionEvent } from '#libs/contracts';
import { MINUTE_MS, withinMinute } from '#libs/platform/concurrency';
import type { Session } from '../runs/session';
import { assertIdle } from './submissions';

interface RefreshLimit {
  readonly perMinute: number;
  readonly now: Date;
}

/** Tools are refreshed only between runs, so that a run sees the same tools throughout. */
export function assertMayRefresh(session: Session, { perMinute, now }: RefreshLimit): void {
  assertIdle(session);
  const blocking = withinMinute(session.refreshes, now).at(-perMinute);
  if (blocking === undefined) return;
  throw new RateLimited(
    `A session's tools can be refreshed ${perMinute} times a minute.`,
    Math.ceil((Date.parse(blocking) + MINUTE_MS - now.getTime()) / 1000),
  );
}

export function refreshTools(session: Session, data: Refresh, limit: RefreshLimit): SessionEvent[] {
  assertMayRefresh(session, limit);
  return [{ type: 'session.tools_refreshed', data }];
}
