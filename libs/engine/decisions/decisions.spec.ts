import { NOW, later } from '../../../test/support/given';
import {
  advance,
  answer,
  cancel,
  claim,
  opened,
  step,
  submit,
} from '../../../test/support/session-scenario';
import { range } from '../../../test/support/until';
import { MAX_TAKEOVERS, claimedRun } from './claims';
import { refreshTools } from './submissions';

const proposing = (tool, settings = {}) =>
  opened(settings).given(submit(), claim(), step(tool), advance([tool]));

describe('submitting', () => {
  it('is refused while a run is active', () =>
    opened().given(submit()).when(submit()).thenRefused('active_run_exists'));

  it('changes nothing when repeated under its key, and is refused with another body', () => {
    const submitted = opened().given(submit({ key: 'k' }));
    submitted.when(submit({ key: 'k' })).thenNothing();
    submitted
      .given(cancel)
      .when(submit({ key: 'k' }))
      .thenNothing();
    submitted.when(submit({ key: 'k', content: 'other' })).thenRefused('idempotency_key_reused');
  });

  it('remembers the last 256 keys', () => {
    const busy = opened().given(...range(257).flatMap((n) => [submit({ key: `k${n}` }), cancel]));
    busy.when(submit({ key: 'k1' })).thenNothing();
    busy.when(submit({ key: 'k0' })).thenEvents('message.added', 'run.queued');
  });

  it('taints the session once with untrusted content', () => {
    const guest = submit({ trust: 'GUEST' });
    opened().when(guest).thenEvents('message.added', 'session.tainted', 'run.queued');
    opened().given(guest, cancel).when(guest).thenEvents('message.added', 'run.queued');
  });
});

describe('claiming', () => {
  const running = opened().given(submit(), claim());
  const writeAt = (epoch) => (state) => claimedRun(state, { runId: running.state.run.id, epoch });

  it('takes a running run only from the claim that lapsed', () => {
    running.when(claim()).thenNothing();
    running.when(claim(1)).thenEvents(['run.claimed', { epoch: 2 }]);
    running.given(claim(1)).when(claim(1)).thenNothing();
  });

  it('fences a worker that was replaced, or whose run was cancelled', () => {
    expect(running.decide(writeAt(1)).run).toBe(running.state.run);
    running.given(claim(1)).when(writeAt(1)).thenRefused('stale_claim');
    running.given(cancel, submit(), claim()).when(writeAt(1)).thenRefused('stale_claim');
  });

  it('fails a run that outlives too many workers', () =>
    running
      .given(...range(MAX_TAKEOVERS).map((n) => claim(n + 1)))
      .when(claim(MAX_TAKEOVERS + 1))
      .thenEvents(['run.failed', { code: 'run.attempts_exhausted' }]));

  it('does not count resuming as an attempt', () => {
    expect(proposing('ask').given(answer(), claim()).state.run.takeovers).toBe(0);
  });
});

it('takes only the first answer to a question', () =>
  proposing('ask').given(answer()).when(answer()).thenRefused('question_already_answered'));

it('refreshes tools only between runs, and at a limited rate', () => {
  const refresh = (now) => (session) =>
    refreshTools(session, { toolSetId: 't' }, { perMinute: 2, now });
  opened().given(submit()).when(refresh(NOW)).thenRefused('active_run_exists');
  const refreshed = opened().given(refresh(NOW), refresh(NOW));
  refreshed.when(refresh(later(59))).thenRefused('rate_limited');
  refreshed.when(refresh(later(60))).thenEvents('session.tools_refreshed');
});
