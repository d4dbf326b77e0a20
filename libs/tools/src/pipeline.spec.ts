import { later } from '../../../test/support/given';
import {
  OFFLINE,
  ONLINE,
  advance,
  claim,
  deviceAnswers,
  grant,
  opened,
  resolve,
  step,
  submit,
} from '../../../test/support/session-scenario';
import { resumeRun } from '#libs/sessions';
import { registryOf } from './built-ins';

const proposed = (tools, settings = {}, submission = {}) =>
  opened(settings).given(submit(submission), claim(), step(...tools));
const DISPATCH = ['tool.authorized', 'tool.dispatched'];
const ends = (outcome, code) => ['tool.settled', { outcome, code }];

describe('the calls of one step', () => {
  it('run side by side while they only read, and otherwise in order', () => {
    const tools = ['read', 'read', 'write', 'read'];
    const step = proposed(tools, { mode: 'auto' });
    step.when(advance(tools)).thenEvents(...DISPATCH, ...DISPATCH);
    step.given(advance(tools), deviceAnswers(0)).when(advance(tools)).thenNothing();
    step
      .given(advance(tools), deviceAnswers(0), deviceAnswers(1))
      .when(advance(tools))
      .thenEvents(...DISPATCH);
  });

  it('ask for their approvals together, and one approved early waits its turn', () => {
    const tools = ['write', 'write'];
    proposed(tools)
      .when(advance(tools))
      .thenEvents('approval.requested', 'approval.requested', 'run.suspended');
    proposed(tools)
      .given(advance(tools), resolve('approve', 1), claim())
      .when(advance(tools))
      .thenEvents('run.suspended');
  });

  it('do not suspend the run while one is in flight', () =>
    proposed(['read', 'write'])
      .when(advance(['read', 'write']))
      .thenEvents(...DISPATCH, 'approval.requested'));
});

describe('authorizing', () => {
  const tools = ['write'];
  const approved = proposed(tools).given(advance(tools), resolve('approve'), claim());

  it('narrows by the present grant, even after approval', () =>
    approved
      .when(advance(tools, { requester: grant(['run.write']) }))
      .thenEvents(ends('denied', 'gate.scope')));

  it('never widens beyond the stamp', () =>
    proposed(tools, {}, { scopes: ['run.write'] })
      .when(advance(tools))
      .thenEvents(ends('denied', 'gate.scope')));

  it('asks again when the approver may no longer approve', () =>
    approved
      .when(advance(tools, { approver: grant([]) }))
      .thenEvents('approval.voided', 'approval.requested', 'run.suspended'));

  it('asks in any mode when the requester may not approve', () =>
    proposed(tools, { mode: 'bypass' })
      .when(advance(tools, { requester: grant(['workspace.write']) }))
      .thenEvents('approval.requested', 'run.suspended'));
});

describe('a call for a device that is away', () => {
  const tools = ['read'];

  it('is unavailable at once by default', () =>
    proposed(tools)
      .when(advance(tools, { device: OFFLINE }))
      .thenEvents(ends('unavailable', 'tool.device_offline')));

  it('waits if the session says so, until a deadline that waking does not move', () => {
    const woken = proposed(tools, { onDeviceOffline: 'wait' }).given(
      advance(tools, { device: OFFLINE }),
      ({ run }) => resumeRun(run, 'HAND_OFF'),
      claim(),
    );
    const deadline = later(86_400);
    woken
      .when(advance(tools, { device: OFFLINE, now: later(60) }))
      .thenEvents(['run.suspended', { kind: 'HAND_OFF', deadline: deadline.toISOString() }]);
    woken
      .when(advance(tools, { device: OFFLINE, now: deadline }))
      .thenEvents(ends('unavailable', 'tool.device_offline'));
    woken.when(advance(tools)).thenEvents(...DISPATCH);
  });

  it('is not made if the device comes back with another tool of that name', () =>
    proposed(tools)
      .when(advance(tools, { device: { ...ONLINE, contracts: ['other'] } }))
      .thenEvents(ends('unavailable', 'tool.not_registered')));
});

describe.each([
  ['read', ends('failed', 'tool.timeout'), ends('unavailable', 'tool.device_offline')],
  ['write', ends('uncertain', 'tool.outcome_unknown'), ends('uncertain', 'tool.outcome_unknown')],
])('a %s in flight', (tool, whenLate, whenGone) => {
  const inFlight = proposed([tool], { mode: 'auto' }).given(advance([tool]));

  it('ends at its deadline', () => {
    inFlight.when(advance([tool], { now: later(299) })).thenNothing();
    inFlight.when(advance([tool], { now: later(300) })).thenEvents(whenLate);
  });

  it('waits for its device until then, in a session that waits', () =>
    proposed([tool], { mode: 'auto', onDeviceOffline: 'wait' })
      .given(advance([tool]))
      .when(advance([tool], { device: OFFLINE, now: later(299) }))
      .thenNothing());

  it('outlasts a short loss of its link, but not a long one or a revocation', () => {
    inFlight.when(advance([tool], { device: OFFLINE, now: later(29) })).thenNothing();
    inFlight.when(advance([tool], { device: OFFLINE, now: later(30) })).thenEvents(whenGone);
    inFlight.when(advance([tool], { device: { ...OFFLINE, revoked: true } })).thenEvents(whenGone);
  });
});

it.each(['device.x.y', 'mcp.x.y'])('refuses a built-in tool named %s', (name) => {
  expect(() => registryOf([{ tool: { name } }])).toThrow(/reserved/);
});
