/**
 * An instant as a person writes one: in RFC 3339, as a day, or in English such as "last tuesday"
 * and "2 hours ago". It is local time unless it says otherwise, and a day means its start or its end.
 */
export async function instantIn(
  text: string | undefined,
  ofDay: 'start' | 'end',
): Promise<string | undefined> {
  if (text === undefined) return undefined;
  // Loaded on first use, since no other command needs it.
  const { en } = await import('chrono-node');
  const written = text.trim();
  const [found] = en.casual.parse(written);
  // 3/4 is March to some and April to others.
  if (found?.text !== written || found.end || /\d[/.]\d+[/.]|^\d+[/.]\d+$/.test(written))
    throw new Error(
      `${JSON.stringify(text)} is not a time. Write 2026-01-31T12:00Z, 2026-01-31, "last tuesday" or "2 hours ago".`,
    );
  const date = found.start.date();
  const isWholeDay = !found.start.isCertain('hour') && !/noon|night|morning|evening/i.test(written);
  if (isWholeDay && ofDay === 'start') date.setHours(0, 0, 0, 0);
  if (isWholeDay && ofDay === 'end') date.setHours(23, 59, 59, 999);
  return date.toISOString();
}
