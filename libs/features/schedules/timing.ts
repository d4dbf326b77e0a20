import { Cron, CronPattern } from 'croner';
import { z } from 'zod';
import { Invalid } from '#libs/contracts';
import { messageOf } from '#libs/platform/logging';
import { WallClock } from './wall-clock';

const MAX_YEARS_AHEAD = 100;
const MODE = '5-or-6-parts';

/** A timing has either `at`, or `cron` with `timeZone`. */
export interface Timing {
  readonly at: string | null;
  readonly cron: string | null;
  readonly timeZone: string | null;
}

export interface WantedTiming {
  readonly at?: string;
  readonly cron?: string;
  readonly timeZone?: string;
}

export function checkedTiming(wanted: WantedTiming, now: Date): Timing & { nextAt: string } {
  const { at, cron, timeZone } = wanted;
  if (timeZone !== undefined) assertTimeZone(timeZone);
  if (cron !== undefined && at === undefined) {
    const timing = { at: null, cron: checkedCron(cron), timeZone: timeZone ?? 'UTC' };
    const [nextAt] = occurrencesAfter(timing, now);
    if (!nextAt) throw new Invalid(`cron ${JSON.stringify(cron)} names a day that never comes.`);
    return { ...timing, nextAt };
  }
  if (at === undefined || cron !== undefined) throw new Invalid('Give either at or cron.');
  const instant = checkedInstant(at, timeZone, now);
  return { at: instant, cron: null, timeZone: null, nextAt: instant };
}

/**
 * Yields the occurrences in order. A time of day occurs once a day, even when the clocks change,
 * while an hourly schedule follows the hours that really pass. The cron library does neither
 * reliably, so it is used only to match wall-clock readings.
 */
export function* occurrencesAfter(
  { at, cron, timeZone }: Timing,
  after: Date,
): Generator<string, undefined> {
  if (cron === null) {
    if (at !== null && new Date(at) > after) yield at;
    return;
  }
  const clock = new WallClock(timeZone ?? 'UTC');
  const job = new Cron(cron, { utcOffset: 0, mode: MODE });
  const isHourly = new CronPattern(cron, undefined, { mode: MODE }).hour.every(Boolean);
  let last = after.getTime();
  let coming: number[] = [];
  let reading = job.nextRun(new Date(last + Math.min(...clock.offsetsAround(last))));
  for (; reading; reading = job.nextRun(reading)) {
    const { instants, usual, earliest } = clock.whenItReads(reading.getTime());
    coming = [...coming, ...(isHourly ? instants : [usual])].filter((it) => it > last);
    for (const instant of coming.filter((it) => it <= earliest).sort((a, b) => a - b))
      if (instant > last) yield new Date((last = instant)).toISOString();
  }
}

function checkedCron(given: string): string {
  const cron = given.trim().replace(/\s+/g, ' ');
  const refuse = (why: string): never => {
    throw new Invalid(`cron ${JSON.stringify(given)} is not a valid cron expression: ${why}`);
  };
  if (!cron.startsWith('@') && ![5, 6].includes(cron.split(' ').length))
    refuse('it needs five fields (minute, hour, day, month, weekday), or seconds before those.');
  if (cron.includes(':')) refuse('it holds a colon. For one moment, give at.');
  try {
    new CronPattern(cron, undefined, { mode: MODE });
  } catch (error) {
    refuse(messageOf(error).replace(/^CronPattern: /, ''));
  }
  return cron;
}

function assertTimeZone(timeZone: string): void {
  try {
    new WallClock(timeZone);
  } catch {
    throw new Invalid(
      `timeZone ${JSON.stringify(timeZone)} is not an IANA time zone, such as Europe/Berlin or UTC.`,
    );
  }
}

const MOMENT = z.union([
  z.iso.datetime({ offset: true }),
  z.iso.datetime({ offset: true, precision: -1 }),
]);

function checkedInstant(at: string, timeZone: string | undefined, now: Date): string {
  const clock = timeZone === undefined ? undefined : new WallClock(timeZone);
  const text = at.replace(' ', 'T');
  const isLocal = clock && MOMENT.safeParse(`${text}Z`).success;
  if (!isLocal && !MOMENT.safeParse(text).success) {
    throw new Invalid(
      `at must be a date and time with an offset or a timeZone, such as 2030-01-31T09:00+01:00, not ${JSON.stringify(at)}.`,
    );
  }
  const instant = new Date(isLocal ? clock.whenItReads(Date.parse(`${text}Z`)).usual : text);
  if (instant <= now) {
    const zone = timeZone ?? 'UTC';
    // The Swedish locale writes a date and time as ISO 8601 does.
    const localNow = now.toLocaleString('sv', { timeZone: zone });
    throw new Invalid(`That time is in the past. It is now ${localNow} in ${zone}.`);
  }
  if (instant.getUTCFullYear() > now.getUTCFullYear() + MAX_YEARS_AHEAD)
    throw new Invalid(`at must be within ${MAX_YEARS_AHEAD} years.`);
  return instant.toISOString();
}
