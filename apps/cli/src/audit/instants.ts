const RFC_3339 = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?$/i;

/**
 * Parses RFC 3339, a day, or English such as "last tuesday" and "2 hours ago". The time is local
 * unless the text says otherwise. `ofDay` says whether a bare day means its start or its end.
 */
export async function instantIn(
  text: string | undefined,
  ofDay: 'start' | 'end',
): Promise<string | undefined> {
  if (text === undefined) return undefined;
  const written = text.trim();
  const refusal = (what: string): Error =>
    new Error(
      `${JSON.stringify(text)} ${what}. Write 2026-01-31T12:00Z, 2026-01-31, "last tuesday" or "2 hours ago".`,
    );
  // The parser is large, and most audit commands are given no time.
  const { en } = await import('chrono-node');
  const isExact = RFC_3339.test(written);
  // The parser refuses impossible dates, but misreads .5 as five milliseconds.
  const checked = isExact ? written.replace(/\.\d+/, '') : written;
  const [found] = en.casual.parse(checked);
  // 3/4 is March to some and April to others.
  if (found?.text !== checked || found.end || /\d[/.]\d+[/.]|^\d+[/.]\d+$/.test(checked))
    throw refusal('is not a time');
  if (isExact) return new Date(written.toUpperCase().replace(' ', 'T')).toISOString();

  const date = found.start.date();
  const isWholeDay = !found.start.isCertain('hour') && !/noon|night|morning|evening/i.test(written);
  if (isWholeDay) date.setHours(0, 0, 0, 0);
  // A bare weekday or month is read as the nearest, which may be the next.
  if (date.getTime() > Date.now() && !/\d{4}/.test(written)) throw refusal('lies in the future');
  if (isWholeDay && ofDay === 'end') date.setHours(23, 59, 59, 999);
  return date.toISOString();
}
