import { isDeepStrictEqual } from 'node:util';
import type { Situation } from '#libs/contracts';
import type { Entry } from '../conversation';

/** After a longer wait, such as for an approval, the model is told the time again. */
const STALE_AFTER_MS = 5 * 60_000;

export function needsBriefing(entries: readonly Entry[], runId: string, now: Situation): boolean {
  const last = entries.findLast(({ situation }) => situation)?.situation;
  return (
    last?.runId !== runId ||
    !isDeepStrictEqual(last.asleep, now.asleep) ||
    Date.parse(now.now) - Date.parse(last.now) > STALE_AFTER_MS
  );
}

/** The time is put together from its parts, so that every version of Node writes the same bytes. */
export function presentOf({ now, timeZone, asleep }: Situation): object {
  const parts = new Intl.DateTimeFormat('en-US', {
    timeZone,
    weekday: 'long',
    year: 'numeric',
    month: '2-digit',
    day: '2-digit',
    hour: '2-digit',
    minute: '2-digit',
    hourCycle: 'h23',
    timeZoneName: 'longOffset',
  }).formatToParts(new Date(now));
  const part = (type: Intl.DateTimeFormatPartTypes): string =>
    parts.find((it) => it.type === type)?.value ?? '';
  const offset = part('timeZoneName').slice('GMT'.length) || '+00:00';
  const date = `${part('year')}-${part('month')}-${part('day')}`;
  return {
    weekday: part('weekday'),
    time: `${date}T${part('hour')}:${part('minute')}${offset}`,
    timeZone,
    devicesAsleep: asleep,
  };
}
