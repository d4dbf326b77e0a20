const DAY_MS = 24 * 60 * 60 * 1000;
const month = new Intl.DateTimeFormat('en', { month: 'long', year: 'numeric' });

export function periodOf(at: string, now: number): string {
  const time = Date.parse(at);
  const days = Math.round((midnightOf(now) - midnightOf(time)) / DAY_MS);
  // The server's clock may be ahead of the browser's.
  if (days <= 0) return 'Today';
  if (days === 1) return 'Yesterday';
  if (days <= 7) return 'Previous 7 days';
  return days <= 30 ? 'Previous 30 days' : month.format(time);
}

function midnightOf(time: number): number {
  return new Date(time).setHours(0, 0, 0, 0);
}
