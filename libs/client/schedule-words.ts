import cronstrue from 'cronstrue';

const DAY_MINUTES = 24 * 60;
const WEEKDAYS = ['SUN', 'MON', 'TUE', 'WED', 'THU', 'FRI', 'SAT'];
const WEEKDAY = new RegExp(`${WEEKDAYS.join('|')}|\\d`, 'g');
const PLAIN_WEEKDAYS = new RegExp(`^(${WEEKDAY.source})([-,](${WEEKDAY.source}))*$`);

interface Repetition {
  readonly cron: string;
  readonly timeZone: string | null;
  readonly nextAt?: string | null;
}

/**
 * Says in English when a schedule repeats, for a reader in `readerZone`, which is this machine's by
 * default. If the schedule has another zone, the words name it. They give the reader's own time of
 * day, as of the next occurrence, unless that would change the days in a way that cron cannot say.
 */
export function describeRepetition(
  { cron, timeZone, nextAt }: Repetition,
  readerZone?: string,
): string {
  const zone = timeZone ?? 'UTC';
  if (canonical(zone) === canonical(readerZone)) return inWords(cron);
  const at = nextAt ? new Date(nextAt) : new Date();
  const moved = movedBy(offsetAt(at, readerZone) - offsetAt(at, zone), cron);
  return moved
    ? `${inWords(moved.cron)} (set as ${moved.from} in ${zone})`
    : `${inWords(cron)} (by the clock in ${zone})`;
}

function inWords(cron: string): string {
  try {
    // The server also reads `+` as "and on this weekday", and `#L` as the last such weekday.
    const words = cronstrue.toString(cron.replace(' +', ' ').replace(/#L/gi, 'L'), {
      use24HourTimeFormat: true,
      logicalAndDayFields: cron.includes(' +'),
    });
    return /^At [\d:, ]+(and [\d:]+)?$/.test(words) ? `${words}, every day` : words;
  } catch {
    return `By the cron expression ${cron}`;
  }
}

/** Moves an expression that names one time of day, and returns that time as it was. */
function movedBy(minutes: number, cron: string): { cron: string; from: string } | undefined {
  const [, minute, hour, dates, weekdays] =
    /^(\d+) (\d+) (\S+ \S+) (\S+)$/.exec(cron.toUpperCase()) ?? [];
  if (!minute || !hour || !dates || !weekdays) return undefined;
  const total = Number(hour) * 60 + Number(minute) + minutes;
  const days = Math.floor(total / DAY_MINUTES);
  const isWeekly = dates === '* *' && (weekdays === '*' || PLAIN_WEEKDAYS.test(weekdays));
  // The range from Sunday to Sunday is the whole week, which moved numbers would not say.
  if (days !== 0 && (!isWeekly || /(0|SUN)-(7|SUN)/.test(weekdays))) return undefined;
  const time = total - days * DAY_MINUTES;
  const movedWeekdays = days === 0 ? weekdays : weekdays.replace(WEEKDAY, (it) => later(it, days));
  return {
    cron: `${time % 60} ${Math.floor(time / 60)} ${dates} ${movedWeekdays}`,
    from: `${hour.padStart(2, '0')}:${minute.padStart(2, '0')}`,
  };
}

function later(weekday: string, days: number): string {
  const number = WEEKDAYS.includes(weekday) ? WEEKDAYS.indexOf(weekday) : Number(weekday);
  return String((number + days + 7) % 7);
}

function canonical(timeZone: string | undefined): string {
  return new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
}

/** Returns how many minutes the zone is ahead of UTC. */
function offsetAt(at: Date, timeZone: string | undefined): number {
  // The Swedish locale writes a date and time as ISO 8601 does.
  const reading = Date.parse(`${at.toLocaleString('sv', { timeZone }).replace(' ', 'T')}Z`);
  return Math.round((reading - at.getTime()) / 60_000);
}
