import { contractOf } from '#libs/contracts';
import { later } from '../../../test/support/given';
import {
  OFFLINE,
  ONLINE,
  advance,
  answer,
  cancel,
  claim,
  grant,
  offerOf,
  opened,
  phone,
  resolve,
  step,
  submit,
} from '../../../test/support/session-scenario';
import { stopWaiting } from '../decisions/calls';
import { resumeRun } from '../decisions/suspensions';

const proposed = (tools, settings = {}, submission = {}) =>
  opened(settings).given(submit(submission), claim(), step(...tools));
const JUDGED = 'tool.judged';
const DISPATCH = [JUDGED, 'tool.authorized', 'tool.dispatched'];
const wake = ({ run }) => resumeRun(run, 'HAND_OFF');
const ends = (outcome, code) => ['tool.settled', { outcome, code }];

describe('authorizing', () => {
  const tools = ['write'];
  const approved = proposed(tools).given(advance(tools), resolve('approve'), claim());

  it.each(['requester', 'executor'])(
    'narrows by what the %s now holds, even after approval',
    (who) =>
      approved
        .when(advance(tools, { [who]: grant(['run.write']) }))
        .thenEvents(JUDGED, ends('denied', 'gate.scope')),
  );

  it('narrows by whoever has answered a question', () => {
    const asking = ['ask', 'write'];
    const requester = (id) => grant(id === 'kiosk' ? ['run.write'] : undefined);
    const answered = (by) =>
      proposed(asking, { mode: 'auto' }).given(advance(asking), answer(0, by), claim());
    answered(phone)
      .when(advance(asking, { requester }))
      .thenEvents(...DISPATCH);
    answered({ ...phone, id: 'kiosk' })
      .when(advance(asking, { requester }))
      .thenEvents(JUDGED, ends('denied', 'gate.scope'));
  });

  it('never widens beyond the stamp', () =>
    proposed(tools, {}, { scopes: ['run.write'] })
      .when(advance(tools))
      .thenEvents(JUDGED, ends('denied', 'gate.scope')));

  it('asks again when the approver may no longer approve', () =>
    approved
      .when(advance(tools, { approver: grant([]) }))
      .thenEvents(JUDGED, 'approval.voided', 'approval.requested', 'run.suspended'));
});

describe('a call for a device that is away', () => {
  const tools = ['read'];

  it('is unavailable at once in a session that does not wait', () =>
    proposed(tools)
      .when(advance(tools, { device: OFFLINE }))
      .thenEvents(JUDGED, ends('unavailable', 'tool.device_offline')));

  it('waits for the grace period even so, if the core ended its link', () => {
    const device = { ...OFFLINE, droppedByCore: true };
    const woken = proposed(tools).given(advance(tools, { device }), wake, claim());
    woken.when(advance(tools)).thenEvents(...DISPATCH);
    woken
      .when(advance(tools, { device, now: later(3600) }))
      .thenEvents(JUDGED, ends('unavailable', 'tool.device_offline'));
  });

  it('is given up by the person, and is then uncertain only if it may have arrived', () => {
    const [write, settings] = [['write'], { onDeviceOffline: 'wait', mode: 'auto' }];
    const asleep = advance(write, { device: OFFLINE });
    const stop = ({ run }) => stopWaiting(run, [run.calls[0].id]);
    proposed(write, settings).when(stop).thenNothing();
    proposed(write, settings)
      .given(asleep)
      .when(stop)
      .thenEvents(ends('unavailable', 'tool.device_offline'), 'run.resumed');
    proposed(write, settings)
      .given(
        advance(write),
        ({ run }) => [{ type: 'tool.stranded', data: { runId: run.id, callId: run.calls[0].id } }],
        asleep,
      )
      .when(stop)
      .thenEvents(['tool.settled', { outcome: 'uncertain' }], 'run.resumed');
  });

  it('waits if the session says so, until a deadline that waking does not move', () => {
    const woken = proposed(tools, { onDeviceOffline: 'wait' }).given(
      advance(tools, { device: OFFLINE }),
      wake,
      claim(),
    );
    const deadline = later(86_400);
    woken
      .when(advance(tools, { device: OFFLINE, now: later(60) }))
      .thenEvents(JUDGED, [
        'run.suspended',
        { kind: 'HAND_OFF', deadline: deadline.toISOString() },
      ]);
    woken
      .when(advance(tools, { device: OFFLINE, now: deadline }))
      .thenEvents(JUDGED, ends('unavailable', 'tool.device_offline'));
    woken.when(advance(tools)).thenEvents(...DISPATCH);
  });

  it('is cancelled with its run, since it was never sent', () =>
    proposed(['write'], { onDeviceOffline: 'wait', mode: 'auto' })
      .given(advance(['write'], { device: OFFLINE }))
      .when(cancel)
      .thenEvents(ends('cancelled', 'run.ended'), 'run.cancelled'));

  it.each([
    ['without the tool', []],
    ['with another schema', [{ ...offerOf('read'), inputSchema: { type: 'object' } }]],
    ['with another effect', [{ ...offerOf('read'), effect: 'write' }]],
  ])('is not made if the device comes back %s', (_, offers) =>
    proposed(tools)
      .when(advance(tools, { device: { ...ONLINE, contracts: offers.map(contractOf) } }))
      .thenEvents(JUDGED, ends('unavailable', 'tool.not_registered')),
  );
});

describe.each([
  ['read', ends('failed', 'tool.timeout'), ends('unavailable', 'tool.device_offline')],
  [
    { name: 'save', effect: 'write', idempotent: true },
    ends('failed', 'tool.timeout'),
    ends('unavailable', 'tool.device_offline'),
  ],
  ['write', ends('uncertain', 'tool.outcome_unknown'), ends('uncertain', 'tool.outcome_unknown')],
])('a call of %j in flight', (tool, whenLate, whenGone) => {
  const inFlight = proposed([tool], { mode: 'auto' }).given(advance([tool]));

  it('ends at its deadline', () => {
    inFlight.when(advance([tool], { now: later(299) })).thenNothing();
    inFlight.when(advance([tool], { now: later(300) })).thenEvents(whenLate);
  });

  describe('in a session that waits', () => {
    const away = { device: OFFLINE, now: later(30) };
    const sent = proposed([tool], { onDeviceOffline: 'wait', mode: 'auto' }).given(advance([tool]));
    const woken = sent.given(advance([tool], away), advance([tool], away), wake, claim());

    it('is handed off once its link has been lost for the grace period', () => {
      sent.when(advance([tool], { device: OFFLINE, now: later(29) })).thenNothing();
      sent.when(advance([tool], away)).thenEvents('tool.stranded');
      sent
        .given(advance([tool], away))
        .when(advance([tool], away))
        .thenEvents(JUDGED, ['run.suspended', { kind: 'HAND_OFF' }]);
    });

    it('is dispatched again under its id when the device is back, with a new deadline', () =>
      woken
        .when(advance([tool], { now: later(3600) }))
        .thenEvents(JUDGED, 'tool.authorized', [
          'tool.dispatched',
          { callId: sent.state.run.calls[0].id, device: { deadline: later(3900).toISOString() } },
        ]));

    it('is never said not to have run, if it may have', () =>
      woken
        .when(advance([tool], { device: OFFLINE, now: later(90_000) }))
        .thenEvents(JUDGED, whenGone));
  });

  it('outlasts a short loss of its link, but not a long one or a revocation', () => {
    inFlight.when(advance([tool], { device: OFFLINE, now: later(29) })).thenNothing();
    inFlight.when(advance([tool], { device: OFFLINE, now: later(30) })).thenEvents(whenGone);
    inFlight.when(advance([tool], { device: { ...OFFLINE, revoked: true } })).thenEvents(whenGone);
  });
});
