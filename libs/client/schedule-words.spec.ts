import { describeRepetition } from './schedule-words';

const WINTER = '2030-01-15T12:00:00.000Z';
const [BERLIN, TOKYO, DENVER] = ['Europe/Berlin', 'Asia/Tokyo', 'America/Denver'];

it.each([
  ['30 7 * * MON-FRI', BERLIN, BERLIN, 'At 07:30, Monday through Friday'],
  ['@daily', 'Asia/Calcutta', 'Asia/Kolkata', 'At 00:00, every day'],
  ['0 9 * * 5#L', BERLIN, BERLIN, 'At 09:00, on the last Friday of the month'],
  ['0 9 1 * +MON', BERLIN, BERLIN, 'At 09:00, on day 1 of the month, only on Monday'],
  ['0 9 * * *', 'UTC', 'Asia/Kathmandu', 'At 14:45, every day (set as 09:00 in UTC)'],
  ['0 9 1 * *', BERLIN, TOKYO, 'At 17:00, on day 1 of the month (set as 09:00 in Europe/Berlin)'],
  [
    '30 7 * * mon-fri',
    BERLIN,
    DENVER,
    'At 23:30, Sunday through Thursday (set as 07:30 in Europe/Berlin)',
  ],
  [
    '0 20 * * 3,7',
    BERLIN,
    TOKYO,
    'At 04:00, only on Monday and Thursday (set as 20:00 in Europe/Berlin)',
  ],
  [
    '0 20 * * 4-6',
    BERLIN,
    TOKYO,
    'At 04:00, Friday through Sunday (set as 20:00 in Europe/Berlin)',
  ],
  [
    '0 20 L * *',
    BERLIN,
    TOKYO,
    'At 20:00, on the last day of the month (by the clock in Europe/Berlin)',
  ],
  ['0 9,17 * * *', BERLIN, TOKYO, 'At 09:00 and 17:00, every day (by the clock in Europe/Berlin)'],
])('reads %s in %s for a reader in %s', (cron, timeZone, readerZone, words) => {
  expect(describeRepetition({ cron, timeZone, nextAt: WINTER }, readerZone)).toBe(words);
});

it('goes by the offset at the next occurrence', () => {
  const summer = { cron: '0 9 * * *', timeZone: 'UTC', nextAt: '2030-07-01T09:00:00.000Z' };
  expect(describeRepetition(summer, BERLIN)).toBe('At 11:00, every day (set as 09:00 in UTC)');
});
