const DAY_MS = 24 * 60 * 60 * 1000;
const month = new Intl.DateTimeFormat('en', { month: 'long', year: 'numeric' });

/**
 * Names the period of each conversation in a list that is ordered by the latest message. A rename
 * counts as activity too, so no conversation is dated later than the one above it.
 */
export function periodsOf(list: readonly { lastActivityAt: string }[], now: number): string[] {
  let latest = now;
  return list.map(({ lastActivityAt }) => {
    latest = Math.min(latest, Date.parse(lastActivityAt));
    const days = Math.round((midnightOf(now) - midnightOf(latest)) / DAY_MS);
    if (days < 2) return days === 0 ? 'Today' : 'Yesterday';
    if (days <= 7) return 'Previous 7 days';
    return days <= 30 ? 'Previous 30 days' : month.format(latest);
  });
}

function midnightOf(time: number): number {
  return new Date(time).setHours(0, 0, 0, 0);
}
