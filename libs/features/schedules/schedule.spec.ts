import { Invalid } from '#libs/contracts';
import { NOW, Scenario, later } from '../../../test/support/given';
import { pauseSchedule, resumeSchedule, takeOverSchedule, advanceSchedule } from './decisions';
import { schedules } from './schedule';
import { checkedTiming, occurrencesAfter } from './timing';

const SCOPES = ['session.write', 'run.write', 'workspace.read'];
const me = { kind: 'device', id: 'd', principalId: 'p' };

const created = (timing) =>
  new Scenario(schedules).given([
    {
      type: 'schedule.created',
      data: { scheduleId: 's', creator: me, scopes: SCOPES, ...checkedTiming(timing, NOW) },
    },
  ]);
const minutely = created({ cron: '* * * * *' });
const at = (seconds) => later(seconds).toISOString();
const advance =
  (seconds, changes = {}) =>
  (schedule) =>
    advanceSchedule(schedule, {
      now: later(seconds),
      creator: { revoked: false, scopes: SCOPES },
      terms: {},
      ...changes,
    });
const started = [{ type: 'schedule.started', data: {} }];
const busy = { previousRun: { id: 'r', isDelayedByDevice: false } };
const delayed = { previousRun: { id: 'r', isDelayedByDevice: true } };
const holding = (...scopes) => ({ creator: { revoked: false, scopes } });

it('fires when it is due, once, and nothing more until that run exists', () => {
  minutely.when(advance(59)).thenNothing();
  minutely.when(advance(60)).thenEvents(['schedule.fired', { dueAt: at(60), nextAt: at(120) }]);
  minutely.given(advance(60)).when(advance(500)).thenNothing();
  minutely.given(advance(60), started).when(advance(61)).thenNothing();
});

it('fires the latest of those that it slept through, and records the rest as missed', () => {
  minutely
    .when(advance(250))
    .thenEvents(
      ['schedule.missed', { dueAt: at(60), count: 3 }],
      ['schedule.fired', { dueAt: at(240), nextAt: at(300) }],
    );
});

it('works off a long downtime in steps, and still fires once', () => {
  const wake = advance(1500 * 60);
  minutely.when(wake).thenEvents(['schedule.missed', { count: 1000 }]);
  minutely
    .given(wake)
    .when(wake)
    .thenEvents(['schedule.missed', { count: 499 }], ['schedule.fired', { dueAt: at(1500 * 60) }]);
});

it("runs within both the creator's scopes of then and those of now", () => {
  minutely
    .when(advance(60, holding('session.write', 'run.write', 'sandbox.execute')))
    .thenEvents(['schedule.fired', { scopes: ['session.write', 'run.write'] }]);
});

it.each([
  ['overlap', busy],
  ['not_allowed', holding('session.write')],
  ['not_allowed', { terms: undefined }],
])('records an occurrence as skipped for %s, and goes on', (reason, changes) => {
  minutely.when(advance(60, changes)).thenEvents(['schedule.skipped', { reason, nextAt: at(120) }]);
});

it('notifies once of each reason for skipping, until it has fired again', () => {
  const notifies = (it) => ['schedule.skipped', { notifies: it }];
  minutely.when(advance(60, busy)).thenEvents(notifies(true));
  const skipping = minutely.given(advance(60, busy));
  skipping.when(advance(120, busy)).thenEvents(notifies(false));
  skipping.when(advance(120, holding())).thenEvents(notifies(true));
  skipping.given(advance(120), started).when(advance(180, busy)).thenEvents(notifies(true));
});

it('keeps the latest occurrence due until a run that waited for a device has ended', () => {
  minutely.when(advance(60, delayed)).thenEvents(['schedule.deferred', { until: at(120) }]);
  const waiting = minutely.given(advance(60, delayed));
  waiting.when(advance(70, delayed)).thenNothing();
  waiting.when(advance(70, busy)).thenNothing();
  waiting.when(advance(70)).thenEvents(['schedule.fired', { dueAt: at(60) }]);
  waiting.when(advance(120, busy)).thenEvents('schedule.missed', 'schedule.skipped');
  waiting.when(advance(120, delayed)).thenEvents('schedule.missed', 'schedule.deferred');
  waiting
    .given(advance(120, delayed))
    .when(advance(130))
    .thenEvents(['schedule.fired', { dueAt: at(120) }]);
});

it('misses nothing in a pause, but fires a single moment late', () => {
  const resume = (schedule) => resumeSchedule(schedule, me, later(1000));
  minutely.given(pauseSchedule).when(advance(900)).thenNothing();
  minutely.given(pauseSchedule).when(pauseSchedule).thenNothing();
  minutely
    .given(pauseSchedule)
    .when(resume)
    .thenEvents(['schedule.resumed', { nextAt: at(1020) }]);
  const once = created({ at: at(60) }).given(pauseSchedule, resume);
  once.when(advance(1000)).thenEvents(['schedule.fired', { dueAt: at(60), nextAt: null }]);
  once.given(advance(1000)).when(resume).thenRefused('schedule_ended');
});

const revoked = advance(0, { creator: { revoked: true, scopes: [] } });
const heir = { ...me, id: 'heir' };
const takeOver =
  (...scopes) =>
  (schedule) =>
    takeOverSchedule(schedule, { credential: heir, scopes }, later(1000));

it('is orphaned once when its creator is gone, even while paused', () => {
  minutely.given(pauseSchedule).when(revoked).thenEvents('schedule.orphaned');
  minutely.given(revoked).when(revoked).thenNothing();
  minutely.given(revoked).when(advance(60)).thenNothing();
});

it.each([
  ['orphaned', revoked],
  ['stopped by the first release', [{ type: 'schedule.stopped', data: {} }]],
])('is taken over once %s, with the scopes that it and the heir both hold', (_, loss) => {
  const orphan = minutely.given(loss);
  orphan.when(takeOver('run.write')).thenRefused('forbidden');
  expect(
    orphan.given(takeOver('session.write', 'run.write', 'sandbox.execute')).state,
  ).toMatchObject({
    creator: heir,
    view: {
      status: 'active',
      orphaned: false,
      nextAt: at(1020),
      scopes: ['session.write', 'run.write'],
    },
  });
});

it('waits for devices if the first release stored it', () => {
  const stored = (schemaVersion) =>
    schedules.events.read({
      type: 'schedule.created',
      schemaVersion,
      data: { onDeviceOffline: 'fail' },
    });
  expect([1, 2].map((version) => stored(version).data.onDeviceOffline)).toEqual(['wait', 'fail']);
});

describe('when the clock is set', () => {
  const [HOUR, DAY] = [3600, 86_400];
  const daily = created({ cron: '0 13 * * *' });
  const tendedAt = (scenario, ...times) =>
    times.reduce(
      (it, time) => it.append(it.decide(advance(time)), later(time)).given(started),
      scenario,
    );

  it('follows it back, and fires on the day that it had reached in a new session', () => {
    const ahead = tendedAt(daily, 30 * DAY);
    ahead.when(advance(8)).thenEvents(['schedule.realigned', { nextAt: at(HOUR) }]);
    const back = tendedAt(ahead, 8);
    back.when(advance(9)).thenNothing();
    back.when(advance(HOUR)).thenEvents(['schedule.fired', { dueAt: at(HOUR) }]);
    const { state } = tendedAt(back, ...[0, 29].map((day) => day * DAY + HOUR));
    expect(state.lastDueAt).toBe(ahead.state.lastDueAt);
    expect(state.lastSessionId).not.toBe(ahead.state.lastSessionId);
  });

  const once = created({ at: at(DAY) });

  it('makes a single moment that fired early due again at its time', () => {
    const ahead = tendedAt(once, 30 * DAY);
    ahead.when(advance(8)).thenEvents(['schedule.realigned', { nextAt: at(DAY) }]);
    const back = tendedAt(ahead, 8);
    back.when(advance(DAY - 1)).thenNothing();
    back.when(advance(DAY + HOUR)).thenEvents(['schedule.fired', { dueAt: at(DAY), nextAt: null }]);
    tendedAt(once, DAY, 8).when(advance(DAY)).thenEvents('schedule.fired');
  });

  it('does not repeat a single moment that fired nearly on time, or before the clock was behind', () => {
    const fired = tendedAt(once, DAY);
    fired.when(advance(DAY - 2 * HOUR)).thenNothing();
    fired.when(advance(-DAY)).thenNothing();
    expect(tendedAt(fired, 8, DAY + HOUR).state).toMatchObject({
      view: { status: 'finished' },
      lastSessionId: fired.state.lastSessionId,
    });
  });

  it('does not repeat what has just fired', () => {
    const fired = tendedAt(daily, HOUR);
    fired.when(advance(HOUR - 30)).thenNothing();
    expect(tendedAt(fired, HOUR - 600).state.view.nextAt).toBe(at(DAY + HOUR));
  });

  it('repeats and misses nothing after it was behind', () => {
    const behind = tendedAt(daily, HOUR, -20_000 * DAY);
    behind.when(advance(2 * HOUR)).thenEvents(['schedule.realigned', { nextAt: at(DAY + HOUR) }]);
  });
});

describe.each([
  ['America/New_York', '2030-03-10', '2030-11-03'],
  ['Europe/Berlin', '2030-03-31', '2030-10-27'],
  ['Australia/Lord_Howe', '2030-10-06', '2030-04-07'],
  ['America/Santiago', '2030-09-08', '2030-04-07'],
])('when the clocks change in %s', (timeZone, ...days) => {
  const DAY_MS = 86_400_000;
  const dates = new Intl.DateTimeFormat('sv', { timeZone });
  const dayOf = (instant) => dates.format(new Date(instant));

  /** The occurrences around a day, each asked for anew from the one before, as a schedule does. */
  function around(day, cron, marginMs = 3 * DAY_MS) {
    const after = (instant) => occurrencesAfter({ cron, timeZone }, new Date(instant)).next().value;
    const [all, end] = [[], Date.parse(day) + marginMs];
    for (let it = after(end - 2 * marginMs); Date.parse(it) < end; it = after(it)) all.push(it);
    return all;
  }

  it.each(days)('each time of day comes once a day around %s', (day) => {
    const near = [-2, -1, 0, 1].map((n) =>
      new Date(Date.parse(day) + n * DAY_MS).toISOString().slice(0, 10),
    );
    for (const hour of [23, 0, 1, 2, 3]) {
      for (const minutes of [[0], [45], [0, 20, 40]]) {
        const cron = `${minutes.join()} ${hour} * * *`;
        const fired = around(day, cron)
          .map(dayOf)
          .filter((it) => near.includes(it));
        expect([cron, fired]).toEqual([cron, near.flatMap((it) => minutes.map(() => it))]);
      }
    }
  });

  it.each(days)('what comes all day long keeps its pace around %s', (day) => {
    const all = around(day, '*/30 * * * *', DAY_MS).map(Date.parse);
    expect(new Set(all.slice(1).map((it, n) => (it - all[n]) / 60_000))).toEqual(new Set([30]));
  });
});

it.each([
  ['2030-03-31 02:30', '2030-03-31T01:30:00.000Z'],
  ['2030-10-27 02:30', '2030-10-27T00:30:00.000Z'],
  ['2030-10-27T02:30+01:00', '2030-10-27T01:30:00.000Z'],
])('takes %s in Berlin for %s', (local, instant) => {
  expect(checkedTiming({ at: local, timeZone: 'Europe/Berlin' }, NOW).at).toBe(instant);
});

it.each([
  [{ cron: 'every day' }, /five fields/],
  [{ cron: '* * * * funday' }, /not a valid cron expression/],
  [{ cron: '0 0 30 2 *' }, /never comes/],
  [{ cron: '0 9 * * *', timeZone: 'Mars/Olympus' }, /"Mars\/Olympus" is not an IANA time zone/],
  [{ at: '2100-01-31 09:00' }, /with an offset/],
  [{ at: '2100-02-30T09:00:00Z' }, /with an offset/],
  [{ at: '2001-01-01T00:00:00Z' }, /in the past/],
  [{ at: '2100-01-01T00:00:00Z', cron: '* * * * *' }, /either at or cron/],
])('says what is wrong with %j', (wanted, detail) => {
  expect(() => checkedTiming(wanted, NOW)).toThrow(Invalid);
  expect(() => checkedTiming(wanted, NOW)).toThrow(detail);
});

it('refuses a time in the past, and says what time it is in that zone', () => {
  const wanted = { at: '2030-01-31T09:00', timeZone: 'Asia/Tokyo' };
  expect(() => checkedTiming(wanted, new Date('2030-01-31T12:05:00Z'))).toThrow(
    'That time is in the past. It is now 2030-01-31 21:05:00 in Asia/Tokyo.',
  );
});
