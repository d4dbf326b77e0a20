import { instantIn } from './instants';

// A Friday.
beforeAll(() => jest.useFakeTimers({ now: new Date(2026, 11, 25, 15), advanceTimers: true }));
afterAll(() => jest.useRealTimers());

it.each([
  ['2026-12-25T15:29:59.5Z', new Date('2026-12-25T15:29:59.500Z')],
  ['2026-12-25 15:29:59.123456+01:00', new Date('2026-12-25T14:29:59.123Z')],
  ['2026-01-31T12:00', new Date(2026, 0, 31, 12)],
  ['2026-01-31', new Date(2026, 0, 31, 23, 59, 59, 999)],
  ['last tuesday', new Date(2026, 11, 22, 23, 59, 59, 999)],
  ['today', new Date(2026, 11, 25, 23, 59, 59, 999)],
])('reads %s', async (text, date) => {
  expect(await instantIn(text, 'end')).toBe(date.toISOString());
});

it.each(['monday', 'january 5', '3/4', '2026-02-30T12:00Z', 'tuesday or so', ''])(
  'refuses %j',
  (text) => expect(instantIn(text, 'end')).rejects.toThrow(/future|not a time/),
);
