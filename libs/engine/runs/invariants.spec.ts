import fc from 'fast-check';
import { EFFECTS, MODES, OFFLINE_CHOICES, Refusal, SCOPES, SENDER_TRUSTS } from '#libs/contracts';
import { later } from '../../../test/support/given';
import * as does from '../../../test/support/session-scenario';
import { claimedRun, giveUpClaim } from '../decisions/claims';
import { failRun } from '../decisions/endings';
import { resumeRun } from '../decisions/suspensions';
import { openCalls } from './run';

const oneOf = (...values) => fc.constantFrom(...values);
const mostly = (usual, ...rare) => fc.oneof({ weight: 5, arbitrary: oneOf(usual) }, oneOf(...rare));
const kind = (weight, name, fields = {}) => ({
  weight,
  arbitrary: fc.record({ name: oneOf(name), n: fc.nat(3), ...fields }),
});
const scopes = mostly(SCOPES, ['run.write', 'workspace.write'], []);

const command = fc.oneof(
  kind(3, 'submit', {
    key: oneOf(undefined, 'a', 'b'),
    content: oneOf('x', 'y'),
    trust: mostly('USER', ...SENDER_TRUSTS),
    scopes,
  }),
  kind(6, 'claim', { takeOver: mostly(false, true) }),
  kind(12, 'work', {
    epochsBehind: mostly(0, 1),
    tools: fc.array(oneOf(...EFFECTS, 'ask', 'unknown'), { maxLength: 3 }),
    device: mostly(does.ONLINE, does.OFFLINE, does.OFFLINE, { ...does.OFFLINE, revoked: true }),
    seconds: mostly(0, 40),
    scopes,
    approverScopes: scopes,
  }),
  kind(5, 'resolve', { decision: mostly('approve', 'deny') }),
  kind(3, 'result'),
  kind(2, 'answer'),
  kind(1, 'expire'),
  kind(1, 'wake'),
  kind(1, 'wait', { seconds: oneOf(40, 400, 90_000) }),
  kind(1, 'end', { how: oneOf('cancel', 'fail', 'release'), epochsBehind: mostly(0, 1) }),
);

/** What the command's handler would decide. */
function decisionFor(command, { run }, now, log) {
  if (command.name === 'submit') return does.submit(command);
  if (!run) return () => [];
  const claim = { runId: run.id, epoch: (run.claim?.epoch ?? 0) - command.epochsBehind };
  const underClaim = (decision) => (state) => (claimedRun(state, claim), decision(state));
  const recent = (items) => items.length - 1 - (command.n % Math.max(1, items.length));
  switch (command.name) {
    case 'claim':
      return does.claim(command.takeOver ? run.claim?.epoch : undefined);
    case 'work': {
      if (openCalls(run).length === 0) return underClaim(does.step(...command.tools));
      const tools = run.calls.map(({ revision }) => log[revision - 1].data.tool);
      const grants = {
        requester: does.grant(command.scopes),
        approver: does.grant(command.approverScopes),
      };
      return underClaim(does.advance(tools, { now, device: command.device, ...grants }));
    }
    case 'resolve':
      return does.resolve(command.decision, recent(run.approvals), now);
    case 'expire':
      return does.expire(now, recent(run.approvals));
    case 'answer':
      return does.answer(recent(run.questions));
    case 'result':
      return run.calls[recent(run.calls)]?.dispatch?.device
        ? does.deviceAnswers(recent(run.calls))
        : () => [];
    case 'wake':
      return () => resumeRun(run, 'HAND_OFF');
    default:
      if (command.how === 'cancel') return does.cancel;
      return underClaim(() =>
        command.how === 'fail' ? failRun(run, { code: 'x', detail: '' }) : giveUpClaim(run, claim),
      );
  }
}

const WORKER_EVENTS =
  /^(tool\.(proposed|judged|authorized|dispatched|stranded)|approval\.(requested|voided)|question\.asked|run\.(suspended|completed|released))$/;
const NEVER_ASKED = { ask: ['read'], auto: ['read', 'write'], bypass: EFFECTS };
const NEEDS = {
  read: 'workspace.read',
  write: 'workspace.write',
  execute: 'sandbox.execute',
  network: 'sandbox.execute',
  ask: 'run.write',
};

/** Reads the log as an auditor would, with none of the code that wrote it. */
function checkInvariants(log, mode) {
  const check = (holds, rule) => {
    if (!holds) throw new Error(`Broken: ${rule}`);
  };
  const [calls, approvals, keys] = [new Map(), new Map(), new Set()];
  let run, tainted;
  for (const { type, data, now, command } of log) {
    const call = calls.get(data.callId);
    if (type === 'session.tainted') {
      check(!tainted, 'a session is tainted once');
      tainted = true;
    } else if (type === 'run.queued') {
      check(!run, 'one active run');
      check(!keys.has(data.idempotency?.keyDigest), 'a key starts one run');
      if (data.idempotency) keys.add(data.idempotency.keyDigest);
      run = { id: data.runId, stamp: data.scopes, epoch: 0 };
    } else if (data.role !== 'user') {
      check(run?.id === data.runId, 'events belong to the active run');
    }
    if (WORKER_EVENTS.test(type))
      check(run.held && command.epochsBehind === 0, 'only the claim in force writes');

    if (type === 'run.started' || type === 'run.claimed') {
      check(
        !run.suspension && data.epoch === ++run.epoch,
        'epochs rise, and a waiting run is not claimed',
      );
      run.held = true;
    } else if (type === 'run.suspended') {
      check(
        ![...calls.values()].some((it) => it.inFlight),
        'nothing is in flight while a run waits',
      );
      Object.assign(run, { held: false, suspension: data });
    } else if (type === 'run.resumed' || type === 'run.released') {
      check((type === 'run.resumed') === Boolean(run.suspension), 'only a waiting run resumes');
      Object.assign(run, { held: false, suspension: undefined });
    } else if (/^run\.(completed|failed|cancelled)$/.test(type)) {
      check(
        [...calls.values()].every((it) => it.outcome),
        'every call of a finished run has an outcome',
      );
      check(
        [...approvals.values()].every((it) => it.status !== 'pending'),
        'a finished run leaves no approval pending',
      );
      run = undefined;
    } else if (type === 'tool.proposed') {
      check(!call, 'call ids are unique');
      calls.set(data.callId, { effect: data.tool });
    } else if (type === 'approval.requested') {
      check(
        !approvals.has(data.approvalId) && !call.outcome && !call.dispatched,
        'an approval is for an open call',
      );
      approvals.set(data.approvalId, { ...data, status: 'pending' });
    } else if (type === 'approval.resolved') {
      const approval = approvals.get(data.approvalId);
      check(approval.status === 'pending', 'the first resolution wins');
      check(
        data.status !== 'approved' || now < new Date(approval.expiresAt),
        'nothing is approved after its expiry',
      );
      approval.status = data.status;
    } else if (type === 'approval.voided') {
      approvals.get(data.approvalId).status = 'void';
    } else if (type === 'tool.judged') {
      call.verdict = data.verdict;
    } else if (type === 'tool.stranded') {
      check(call.inFlight && !command.device.link, 'only a call whose device is away is stranded');
      Object.assign(call, {
        inFlight: false,
        dispatched: false,
        authorized: false,
        verdict: undefined,
      });
    } else if (type === 'tool.authorized') {
      check(/allow|ask/.test(call.verdict), 'an authorization follows a recorded verdict');
      const approval = approvals.get(data.approvalId);
      const holds = (scope) => run.stamp.includes(scope) && command.scopes.includes(scope);
      const isApproved =
        approval?.status === 'approved' &&
        approval.callId === data.callId &&
        command.approverScopes.includes('approval.resolve');
      const isFree =
        ['ask', ...NEVER_ASKED[holds('approval.resolve') ? mode : 'ask']].includes(call.effect) &&
        !(tainted && call.effect === 'execute');
      check(holds(NEEDS[call.effect]), 'a call stays within the stamp and the present grant');
      check(isFree || isApproved, 'what needs approval has one that stands');
      check(!(tainted && call.effect === 'network'), 'a tainted session reaches no network');
      call.authorized = true;
    } else if (type === 'tool.dispatched') {
      check(
        call.authorized && !call.dispatched && !call.outcome,
        'a call is dispatched when authorized, and again only after it was stranded',
      );
      check(
        [...calls.values()].every(
          (it) => !it.inFlight || (it.effect === 'read' && call.effect === 'read'),
        ),
        'only reads overlap',
      );
      Object.assign(call, {
        dispatched: true,
        inFlight: data.device !== null,
        wasSent: data.device !== null,
      });
    } else if (type === 'tool.settled') {
      check(!call.outcome, 'a call has one outcome');
      const isUnknown =
        Boolean(call.wasSent) && call.effect !== 'read' && command.name !== 'result';
      check(
        (data.outcome === 'uncertain') === isUnknown,
        'uncertain means sent, not repeatable and unanswered',
      );
      Object.assign(call, { outcome: data.outcome, inFlight: false });
    }
  }
  check(
    Boolean(tainted) === log.some(({ data }) => /GUEST|UNTRUSTED/.test(data.trust)),
    'untrusted content taints',
  );
  const awaited = run?.suspension;
  check(
    !awaited || !calls.get(awaited.callId).outcome,
    'a waiting run waits for something still open',
  );
}

it('breaks no invariant under random commands', () => {
  const seen = new Set();
  fc.assert(
    fc.property(
      oneOf(...MODES),
      oneOf(...OFFLINE_CHOICES),
      fc.array(command, { minLength: 1, maxLength: 200, size: 'max' }),
      (mode, onDeviceOffline, commands) => {
        let scenario = does.opened({ mode, onDeviceOffline });
        let seconds = 0;
        const log = [];
        for (const command of commands) {
          seconds += command.seconds ?? 0;
          const now = later(seconds);
          try {
            const events =
              command.name === 'wait'
                ? []
                : scenario.decide(decisionFor(command, scenario.state, now, log));
            scenario = scenario.append(events, now);
            log.push(...events.map((event) => ({ ...event, now, command })));
          } catch (error) {
            if (!(error instanceof Refusal)) throw error;
            seen.add(error.code);
          }
        }
        checkInvariants(log, mode);
        for (const { type, data } of log)
          seen.add(type).add(data.outcome ?? data.status ?? data.kind);
      },
    ),
    { numRuns: 300 },
  );
  // The commands must have reached the corners, or the rules above were never put to the test.
  expect([...seen]).toEqual(
    expect.arrayContaining([
      'stale_claim',
      'approval_already_resolved',
      'idempotency_key_reused',
      'approval.voided',
      'run.completed',
      'uncertain',
      'expired',
      'HAND_OFF',
      'tool.stranded',
      'question.answered',
    ]),
  );
});
