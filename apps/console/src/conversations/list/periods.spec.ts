import { periodOf } from './periods';

const periods = (...times) => times.map((time) => periodOf(time, Date.parse('2026-03-30T00:10')));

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

it('puts a time from a clock that is ahead into today', () =>
  expect(periods('2026-03-31T00:05')).toEqual(['Today']));
