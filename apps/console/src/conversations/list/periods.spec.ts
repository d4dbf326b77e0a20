import { periodsOf } from './periods';

const periods = (...times) =>
  periodsOf(
    times.map((time) => ({ lastActivityAt: new Date(time).toISOString() })),
    Date.parse('2026-03-30T00:10'),
  );

it("counts days by the person's calendar", () =>
  expect(
    periods(
      '2026-03-30T00:15',
      '2026-03-29T23:55',
      '2026-03-28T23:55',
      '2026-03-01T12:00',
      '2025-12-31T12:00',
    ),
  ).toEqual(['Today', 'Yesterday', 'Previous 7 days', 'Previous 30 days', 'December 2025']));

it('begins no second "Today" for an old conversation that has just been renamed', () =>
  expect(periods('2026-03-29T12:00', '2026-03-30T00:05')).toEqual(['Yesterday', 'Yesterday']));
