import fc from 'fast-check';
import { publicKeyNameOf, privateKeyFrom } from '#libs/contracts/seals';
import { signDelegation } from './delegation';
import { entryAfter } from './entry';
import { Examiner } from './examiner';
import { LocalRun } from './local-run';

const [core, device, stranger] = ['1', '2', '3'].map((digit) => privateKeyFrom(digit.repeat(64)));
const hour = (n) => new Date(Date.UTC(2030, 0, 1, n));
const TERMS = {
  ...{
    version: 1,
    principalId: 'p',
    deviceId: 'd',
    slug: 'laptop',
    publicKey: publicKeyNameOf(device),
    policy: {},
  },
  scopes: ['workspace.write', 'approval.resolve'],
  agent: {
    name: 'a',
    version: 1,
    tools: ['*'],
    clearance: null,
    mode: 'ask',
    limits: { steps: 9, toolCalls: 9 },
  },
  ...{
    approvalTtlSeconds: 9,
    callTimeoutSeconds: 9,
    issuedAt: hour(1).toISOString(),
    expiresAt: hour(5).toISOString(),
  },
};

/** An approved write, as an honest device records it, or as one that departs from that. */
function trail({
  terms = {},
  signer = core,
  writer = device,
  at = 2,
  tool = 'device.laptop.save',
  claims = {},
  status = 'approved',
  times = 1,
  edit = (events) => events,
} = {}) {
  const delegation = signDelegation({ ...TERMS, ...terms }, signer);
  const call = { tool, arguments: {} };
  const { judgement } = new LocalRun('r', delegation).authorize(call, 'write');
  const events = [
    ['delegation.held', { delegation }],
    ['tool.proposed', call],
    ['tool.judged', { ...judgement, ...claims }],
    ['approval.requested', {}],
    ['approval.resolved', { status }],
    ...Array(times).fill(['tool.dispatched', { device: {} }]),
  ];
  return edit(events).reduce(
    (all, [type, data]) => [
      ...all,
      entryAfter(
        all.at(-1) ?? null,
        [{ type, data: { runId: 'r', callId: 'c', approvalId: 'a', ...data } }],
        hour(at),
        writer,
      ),
    ],
    [],
  );
}

function examine(entries, known = {}) {
  const examiner = new Examiner({
    deviceId: 'd',
    tip: null,
    coreKeys: [publicKeyNameOf(core)],
    ...known,
  });
  for (const entry of entries) examiner.take(entry);
  return [...new Set(examiner.findings.map(({ kind }) => kind))];
}

it.each([
  ['an honest trail', {}, []],
  ['a verdict of its own', { claims: { verdict: 'allow', layer: null } }, ['verdict']],
  ['a call that was denied', { status: 'denied' }, ['unauthorized']],
  [
    'a denial that is overwritten',
    { edit: (events) => events.toSpliced(4, 0, ['approval.resolved', { status: 'denied' }]) },
    ['unauthorized'],
  ],
  [
    'an approval from before its call',
    { edit: (events) => [0, 3, 4, 1, 2, 5].map((n) => events[n]) },
    ['unauthorized'],
  ],
  [
    'an approval that was voided',
    { edit: (events) => events.toSpliced(5, 0, ['approval.voided', {}]) },
    ['unauthorized'],
  ],
  [
    "another call's approval under the same id",
    {
      status: 'denied',
      edit: (events) =>
        events.toSpliced(
          5,
          0,
          ['approval.requested', { callId: 'other' }],
          ['approval.resolved', { callId: 'other', status: 'approved' }],
        ),
    },
    ['unauthorized'],
  ],
  [
    'a resolution that names another call',
    {
      edit: (events) =>
        events.with(4, ['approval.resolved', { callId: 'other', status: 'approved' }]),
    },
    ['unauthorized'],
  ],
  [
    'a denied call after an event that is named like a member of every object',
    { status: 'denied', edit: (events) => events.toSpliced(5, 0, ['constructor', {}]) },
    ['unauthorized'],
  ],
  ['a call that ran twice', { times: 2 }, ['unauthorized']],
  ["another device's tool", { tool: 'device.phone.save' }, ['unauthorized']],
  [
    'an approval that it may not give',
    { terms: { scopes: ['workspace.write'] } },
    ['unauthorized'],
  ],
  ['a delegation of its own making', { signer: device }, ['delegation']],
  ["another device's delegation", { terms: { deviceId: 'e' } }, ['delegation']],
  ['another key', { writer: stranger }, ['delegation']],
  ['work after the expiry', { at: 5 }, ['expired']],
  ['work before the delegation', { at: 0 }, ['clock']],
])('examines %s', (_, departure, kinds) => expect(examine(trail(departure))).toEqual(kinds));

it('flags work after a revocation, and none before it or under a later delegation', () => {
  expect(
    [0, 1.5, 3].map((n) =>
      examine(trail(), { cutOffAt: new Date(hour(0).getTime() + n * 3_600_000).toISOString() }),
    ),
  ).toEqual([[], ['revoked'], []]);
});

it('flags a gap and a fork, also against what it saw in an earlier trail', () => {
  const entries = trail();
  expect(examine(entries.toSpliced(5, 1).toSpliced(3, 1))).toEqual(['gap']);
  expect(examine(entries, { tip: entries[2] })).toEqual(['fork']);
  expect(examine([...entries.slice(0, 5), trail({ at: 3 })[5]])).toEqual(['fork']);
});

it('finds any change of any field, and never throws', () => {
  const entries = trail();
  const field = fc.constantFrom(...Object.keys(entries[0]), 'more');
  fc.assert(
    fc.property(fc.nat(5), field, fc.jsonValue(), (n, name, value) => {
      fc.pre(JSON.stringify(entries[n][name]) !== JSON.stringify(value));
      expect(examine(entries.with(n, { ...entries[n], [name]: value }))).toContain('edited');
    }),
  );
});
