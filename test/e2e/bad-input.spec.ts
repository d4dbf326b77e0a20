import { call, problem } from '../support/api';
import { FakeDevice, TOOLS, silence, tool } from '../support/fake-device';
import { openApi } from '../support/openapi';
import { Server } from '../support/server';
import { range } from '../support/until';

const AWKWARD = `nul \0, lone \ud800 \udfff, 🎉, \r\n\n\u2028, '); drop table x; -- \\u0000 $1 {"a"} <b>\ndata: x`;

let schedule, server, root, session, device;
beforeAll(async () => {
  // The small heap shows that no input within a limit, or past it, needs much memory.
  server = await Server.start({ env: { NODE_OPTIONS: '--max-old-space-size=256' } });
  root = server.root;
  session = await root.openSession();
  device = await root.newDevice('listed');
  schedule = (await root.post('/v1/schedules', { prompt: 'x', at: '2100-01-01T00:00:00Z' })).body;
});

describe('bad input', () => {
  let before;
  beforeEach(async () => (before = await root.all('/v1/audit/events')));
  afterEach(async () => {
    expect(await root.all('/v1/audit/events')).toEqual(before);
    expect(server.logs.filter(({ level }) => level === 'error')).toEqual([]);
  });

  it.each([
    [400, /not valid JSON/, '{"content": '],
    [400, /not valid UTF-8/, Buffer.from('{"content":"\xff"}', 'latin1')],
    [400, /must be a JSON object/, '[]'],
    [400, /must be a JSON object/, 'null'],
    [400, /content is required/, ''],
    [400, /content must be a string/, { content: 7 }],
    [400, /content must be a string/, { content: null }],
    [400, /trust must be one of/, { content: '', trust: 'INTERNAL_TOOL' }],
    [400, /"colour"/, { content: '', colour: 'red' }],
    [400, /"__proto__"/, '{"content":"","__proto__":{}}'],
    [400, /"constructor"/, { content: '', constructor: 1 }],
    [400, /depth/, `{"content":${'['.repeat(100_000)}${']'.repeat(100_000)}}`],
    [413, /1048576/, { content: 'x'.repeat(1024 * 1024) }],
    [413, /1048576/, { content: 'x'.repeat(20 * 1024 * 1024) }],
  ])('in a message is a %i that says %s', async (status, detail, body) => {
    const code = status === 400 ? 'invalid_request' : 'payload_too_large';
    expect(await root.post(`/v1/sessions/${session.id}/messages`, body)).toMatchObject(
      problem(status, code, detail),
    );
  });

  it.each([
    ['/v1/devices', { name: 'd', kind: 'laptop', scopes: ['device.read'] }, /"device.read"/],
    [
      '/v1/devices',
      { name: 'd', kind: 'laptop', scopes: 'session.read' },
      /scopes must be an array/,
    ],
    [
      '/v1/devices',
      { name: '', kind: 'toaster', scopes: [null] },
      /name must not be empty.*"toaster".*null/,
    ],
    ['/v1/keys', { name: 'k', roles: [] }, /roles must not be empty/],
    ['/v1/sessions', { agent: 'nobody\0' }, /agent "nobody/],
    ['/v1/sessions', { mode: '$value $property' }, /^mode must be one of .*"\$value \$property"/],
    ['/v1/sessions', { title: null }, /^title must be a string/],
    ['/v1/sessions', { agent: 'a\ufe0f'.repeat(33) }, /^agent must have at most 64 characters/],
    ['/v1/sessions', { via: { name: 'a' } }, /^via.id is required/],
    ['/v1/notes', { content: '', attachments: [1] }, /^Each of attachments must be a string/],
  ])('to %s is named: %j', async (path, body, detail) => {
    expect(await root.post(path, body)).toMatchObject(problem(400, 'invalid_request', detail));
  });

  it('that is costly to parse is refused many times at once', async () => {
    const bodies = [`${'['.repeat(500_000)}${']'.repeat(500_000)}`, `[${'[],'.repeat(349_000)}0]`];
    const answers = await Promise.all(
      Array.from({ length: 16 }, (_, n) =>
        root.post(`/v1/sessions/${session.id}/messages`, `{"content":${bodies[n % 2]}}`),
      ),
    );
    expect(answers.map(({ status }) => status)).toEqual(Array(16).fill(400));
  });

  it('in the headers is named', async () => {
    expect(await root.post('/v1/sessions', '{}', { 'content-type': 'text/plain' })).toMatchObject(
      problem(415, 'unsupported_media_type'),
    );
    expect(
      await root.post('/v1/sessions', {}, { 'idempotency-key': 'k'.repeat(300) }),
    ).toMatchObject(problem(400, 'invalid_request', /Idempotency-Key/));
    expect(await root.get('/v1/nothing')).toMatchObject(problem(404, 'not_found'));
    expect(await root.get('/v1/sessions/%zz')).toMatchObject(problem(400, 'invalid_request'));
  });

  it('as an id is a 404 on every route', async () => {
    const bodies = {
      NewPush: { transport: 'webhook', url: 'https://127.0.0.1/' },
      NewMutes: { kinds: [] },
      NewPairing: { scopes: [] },
      NewScopes: { scopes: [] },
      NewMessage: { content: '' },
      SessionChanges: { archived: true },
      Answer: { questionId: 'q', content: '' },
      Decision: { decision: 'deny' },
    };
    const within = `${session.id}_999999999_000000`;
    const ids = [
      'x',
      '\0',
      "' or 1=1",
      '../../me',
      'f'.repeat(24),
      'x'.repeat(3000),
      `run_${within}`,
      `apr_${within}_1`,
      `run_${session.id}_0_000000`,
      'session-none',
    ];
    // An agent and a thread are named by whoever puts them, and a claim is a worker's to use.
    const byId = (await openApi(server.url)).operations.filter(
      ({ method, path }) =>
        path.includes('{') &&
        !/^(PUT .v1.(agents|threads)|\w+ .v1.claims)/.test(`${method} ${path}`),
    );
    for (const { method, path, requestBody } of byId) {
      const body = bodies[requestBody?.content['application/json'].schema.$ref.split('/').at(-1)];
      for (const id of ids) {
        expect(
          await root.request(method, path.replace(/\{\w+\}/, encodeURIComponent(id)), body),
        ).toMatchObject(problem(404, 'not_found'));
      }
    }
  });

  it('as a limit or cursor is a 400 on every list', async () => {
    const { nextCursor } = await root.read(
      '/v1/audit/streams/principal-' + (await root.read('/v1/me')).principalId + '?limit=1',
    );
    const lists = (await openApi(server.url)).operations.filter(
      ({ parameters, path }) =>
        parameters.some(({ name }) => name === 'cursor') && !/claims|feed/.test(path),
    );
    expect(lists.length).toBeGreaterThan(18);
    for (const { path } of lists) {
      const list = path
        .replace(
          '{id}',
          (
            { devices: device, schedules: schedule }[path.split('/{id}')[0].split('/').at(-1)] ??
            session
          ).id,
        )
        .replace('{stream}', `session-${session.id}`);
      const required = path.endsWith('/rows') ? '&name=sessions' : '';
      for (const query of [
        'limit=0',
        'limit=201',
        'limit=x',
        'limit=1e1',
        'limit=1&limit=2',
        'cursor=',
        'cursor=%00',
        `cursor=${'9'.repeat(40)}`,
        `cursor=${nextCursor}`,
      ]) {
        expect(await root.get(`${list}?${query}${required}`)).toMatchObject(
          problem(400, 'invalid_request', /limit|cursor/),
        );
      }
    }
  });
});

it('returns any text as it was sent, wherever it goes', async () => {
  const laptop = await root.newDevice(AWKWARD);
  await laptop.attach([
    ...TOOLS,
    tool('odd', 'read', { description: AWKWARD, inputSchema: { title: AWKWARD } }),
  ]);
  const odd = await root.openSession({ title: AWKWARD });
  const reader = await root.follow(odd);
  const args = JSON.parse(
    `{${JSON.stringify(AWKWARD)}: ${JSON.stringify(AWKWARD)}, "__proto__": 1}`,
  );

  await root.say(odd, AWKWARD);
  await root.say(odd, call('no\0such\ud800tool'));
  const run = await root.say(odd, call(`device.${laptop.slug}.save`, args));
  await root.resolve(run.suspension.approvalId, 'approve', AWKWARD);
  await root.expect(201, 'POST', '/v1/keys', { name: AWKWARD, roles: ['auditor'] });

  expect(JSON.stringify((await root.finished(run.id)).calls[0].output)).toBe(JSON.stringify(args));
  expect((await reader.sees('message.added')).data.content).toBe(AWKWARD);
  expect((await root.all(`/v1/sessions/${odd.id}/messages`))[0].content).toBe(AWKWARD);
  expect((await root.read(`/v1/sessions/${odd.id}`)).title).toBe(AWKWARD);
  expect(await root.all('/v1/approvals')).toMatchObject([
    { arguments: { [AWKWARD]: AWKWARD }, reason: AWKWARD },
  ]);
  expect((await root.all('/v1/keys')).at(-1).name).toBe(AWKWARD);
  const { name, capabilities } = await root.read(`/v1/devices/${laptop.id}`);
  expect([name, capabilities.at(-1).description, odd.tools.at(-1).description]).toEqual([
    AWKWARD,
    AWKWARD,
    AWKWARD,
  ]);
});

it('takes a body of exactly the limit, even as the arguments of a call', async () => {
  const laptop = await root.newDevice('big');
  await laptop.attach();
  const bodyOf = (text) => ({ content: call('device.big.save', { text }) });
  const text = 'x'.repeat(1024 * 1024 - JSON.stringify(bodyOf('')).length);
  const run = await root.say(await root.openSession(), bodyOf(text).content);
  await root.approve(run);
  expect((await root.finished(run.id)).calls[0].output.text).toHaveLength(text.length);
});

it('issues one enrolment code for a repeated request, and refuses its key for another', async () => {
  const ask = (name, api = root) =>
    api.post('/v1/enrollments', { name, kind: 'cli', scopes: [] }, { 'idempotency-key': 'k' });
  const { body } = await ask('one');
  expect((await ask('one')).body).toEqual(body);
  expect(await ask('two')).toMatchObject(problem(409, 'idempotency_key_reused', /another code/));
  expect((await ask('one', await server.newOwner())).body.code).not.toBe(body.code);
  await server.anonymous.expect(201, 'POST', '/v1/enrollments/redeem', { code: body.code });
});

describe('a device link', () => {
  let owner, laptop;
  beforeAll(async () => {
    owner = await server.newOwner();
    laptop = await owner.newDevice('laptop');
  });

  const list = (item, count) => `[${`${item},`.repeat(count - 1)}${item}]`;
  /** With a mask of zeros, neither side has to go through the megabytes of a frame byte by byte. */
  const unmasked = { generateMask: (mask) => mask.fill(0) };
  const attach = () => FakeDevice.attach(laptop, TOOLS, silence, unmasked);

  it.each([
    ['nested arrays', () => '['.repeat(7_000_000) + ']'.repeat(7_000_000), /depth/],
    ['millions of shallow values', () => list('{}', 5_000_000), /values/],
  ])('refuses a later frame with %s', async (_, frame, reason) => {
    const link = await attach();
    link.send(frame());
    expect(await link.closes()).toEqual({ code: 4400, reason: expect.stringMatching(reason) });
  });

  it.each([
    ['14 MB before any hello', () => JSON.stringify('x'.repeat(14_000_000)), /1048576 bytes/],
    ['too many tools', () => `{"type":"hello","token":"","tools":${list('{}', 340_000)}}`, /128/],
    [
      'too many calls',
      () => `{"type":"hello","token":"","tools":[],"unsettled":${list(0, 500_000)}}`,
      /unsettled/,
    ],
  ])('refuses a first frame with %s', async (_, frame, reason) => {
    const link = await FakeDevice.connect(server, unmasked);
    link.send(frame());
    expect(await link.closes()).toEqual({ code: 4400, reason: expect.stringMatching(reason) });
  });

  it.each([
    ['as many values as 1 MiB holds', () => Array(524_000).fill(0), 'succeeded'],
    [
      'brackets and commas in a text',
      () => '\\"[,{'.repeat(300_000).padEnd(13_000_000, 'x'),
      'failed',
    ],
    [
      'as many fields as a frame may have',
      () => Object.fromEntries(range(264_000).map((n) => [`a-long-field-name-${n}`, {}])),
      'failed',
    ],
  ])('gives an outcome to a result with %s', async (_, output, outcome) => {
    const link = await attach();
    const session = await owner.openSession({ mode: 'auto' });
    const runId = await owner.submit(session, call('device.laptop.save'));
    link.reply(await link.gets('call'), { ok: true, output: output() });
    await link.gets('ack');
    expect((await owner.finished(runId)).calls[0].outcome).toBe(outcome);
  });
});
