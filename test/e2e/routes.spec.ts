// Walks the OpenAPI document, so that a new route is held to all of this without being listed here.
import { once } from 'node:events';
import fc from 'fast-check';
import { ALL_SCOPES, call, problem, without } from '../support/api';
import { RELEASED, breaksBetween } from '../support/compatibility';
import { EventReader } from '../support/event-reader';
import { assertListed, openApi } from '../support/openapi';
import { fitting, mistreated } from '../support/requests';
import { Server } from '../support/server';

const SECRET = 'hush-hush';

let server, document, operations;
beforeAll(async () => {
  server = await Server.start({ limits: { failedSignInsPerMinute: 10_000 } });
  ({ document, operations } = await openApi(server.url));
  await server.root.publish('outside', { engine: 'worker' });
});
afterEach(() => expect(server.logs.filter(({ level }) => level === 'error')).toEqual([]));

/** A principal with one of each thing, all holding the secret. Its ids go by the word before them in a path. */
async function furnish(secret) {
  const owner = await server.newOwner();
  const make = async (list, body) => (await owner.expect(201, 'POST', `/v1/${list}`, body)).id;
  const device = await owner.newDevice(secret);
  await device.attach();
  const session = await owner.openSession({ title: secret });
  const run = await owner.say(session, call(`device.${secret}.save`, { text: secret }));
  const ids = {
    agents: 'default',
    approvals: run.suspension.approvalId,
    artifacts: await make(`artifacts?name=${secret}`, secret),
    calls: run.calls[0].id,
    devices: device.id,
    keys: (await owner.read('/v1/me')).keyId,
    memories: await make('memories', { text: secret }),
    origins: device.id,
    principals: owner.principalId,
    runs: run.id,
    schedules: await make('schedules', { prompt: secret, at: '2100-01-01T00:00:00Z' }),
    sessions: session.id,
    streams: `session-${session.id}`,
  };
  return { owner, ids };
}

/** Of a stream, only what comes with its headers is read. */
async function send({ token }, operation, ids, { id = undefined, query = {}, body = undefined }) {
  const { method, path: pattern } = operation;
  const filled = pattern.replace(
    /(\w+)\/\{\w+\}/,
    (_, kind) =>
      `${kind}/${encodeURIComponent((id ?? ids[kind] ?? 'f'.repeat(24)).toWellFormed())}`,
  );
  const search = new URLSearchParams(
    Object.entries(query).map(([name, value]) => [
      name,
      String(JSON.stringify(value)).replace(/^"|"$/g, '').replaceAll('\\u0000', '\0'),
    ]),
  );
  const response = await globalThis.ofWorker.request(`${server.url}${filled}?${search}`, {
    method,
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });
  const status = response.statusCode;
  if (!response.headers['content-type']?.includes('event-stream')) {
    const text = await response.body.text();
    if (status >= 400) assertListed(operation, status, JSON.parse(text).code);
    return { status, text };
  }
  const [first] = await once(response.body, 'data');
  response.body.on('error', () => undefined).destroy();
  return { status, text: first.toString() };
}

/** Each route has a seed of its own, so that the routes do not all get the same few values. */
function sample(requests, operation, numRuns) {
  const seed = fc.readConfigureGlobal().seed + operations.indexOf(operation);
  return fc.sample(requests, { seed, numRuns });
}

const eventsOf = ({ principalId }) =>
  server.root.all(`/v1/audit/events?principalId=${principalId}`);
const nameOf = ({ method, path }) => `${method} ${path}`;

it('refuses every route without a token, and with all but what the route says it needs', async () => {
  const guarded = operations.filter((operation) => operation['x-needs']);
  expect(
    operations
      .filter((it) => !guarded.includes(it))
      .map(({ path }) => path)
      .sort(),
  ).toEqual(['/health/live', '/health/ready', '/v1/enrollments/redeem', '/v1/keys/recover']);
  const keys = await Promise.all(
    ['admin', 'auditor', 'worker'].map(async (role) => {
      const key = { name: role, roles: [role], ...(role === 'worker' && { agent: 'outside' }) };
      return Object.assign(
        server.root.at(server),
        await server.root.expect(201, 'POST', '/v1/keys', key),
        { role },
      );
    }),
  );

  const lacking = {};
  for (const { method, path, 'x-needs': needs } of guarded) {
    expect(await server.anonymous.request(method, path)).toMatchObject(
      problem(401, 'unauthenticated'),
    );
    if (needs.includes('token') || needs.includes('last word')) continue;
    const almost = (lacking[needs] ??= await server.root.newDevice('almost', without(...needs), {
      roles: ['admin', 'auditor'].filter((role) => !needs.includes(role)),
      manager: !needs.includes('manager'),
    }));
    for (const caller of [almost, ...keys.filter(({ role }) => !needs.includes(role))])
      expect([path, await caller.request(method, path)]).toMatchObject([
        path,
        problem(403, 'forbidden'),
      ]);
  }
});

it("gives another principal nothing of one's own, and lets it change nothing, on any route", async () => {
  const [{ owner, ids }, stranger] = [await furnish(SECRET), await server.newOwner()];
  const before = await eventsOf(owner);
  const named = {
    sessionId: ids.sessions,
    deviceId: ids.devices,
    callId: ids.calls,
    runId: ids.runs,
    attachments: [ids.artifacts],
    principalId: ids.principals,
    query: SECRET,
  };
  const shown = [];
  for (const operation of operations) {
    const kind = /(\w+)\/\{/.exec(operation.path)?.[1];
    // Those of trails and pairings take a device that was offline and a chat, and are tried in their own tests.
    expect([undefined, ...Object.keys(ids), 'claims', 'threads', 'trails', 'pairings']).toContain(
      kind,
    );
    const statuses = new Set();
    // Fields that each fit may contradict one another, so a request without any goes too.
    for (const request of [{}, ...fc.sample(fitting(document, operation, named), 4)]) {
      const { status, text } = await send(stranger, operation, ids, request);
      statuses.add(status);
      const isTheirs = kind in ids && kind !== 'agents';
      expect([
        nameOf(operation),
        status < 500,
        isTheirs && status < 400,
        text.includes(SECRET),
      ]).toEqual([nameOf(operation), true, false, false]);
    }
    // It came as far as the question of whose it is.
    if (kind in ids && kind !== 'agents')
      expect([nameOf(operation), statuses.has(403) || statuses.has(404)]).toEqual([
        nameOf(operation),
        true,
      ]);
    if (operation.method === 'GET' && (await send(owner, operation, ids, {})).text.includes(SECRET))
      shown.push(operation);
  }
  // The secret is there to be leaked.
  expect(shown.length).toBeGreaterThan(15);
  expect(await eventsOf(owner)).toEqual(before);
});

it.each(['enrolled as shared', 'marked as shared'])(
  "gives a device that is %s nothing of its owner's, and lets it change nothing, on any route",
  async (how) => {
    const { owner, ids } = await furnish('laptop');
    const isMarked = how === 'marked as shared';
    const tablet = await owner.newDevice(
      'tablet',
      ALL_SCOPES,
      isMarked ? { manager: true } : { shared: true },
    );
    // What a device made while it was personal is as private as the rest.
    const maker = isMarked ? tablet : owner;
    const make = async (list, body) => (await maker.expect(201, 'POST', `/v1/${list}`, body)).id;
    const session = await maker.openSession({ title: SECRET });
    const run = await maker.say(session, call('device.laptop.save', { text: SECRET }));
    const schedules = await make('schedules', { prompt: SECRET, at: '2100-01-01T00:00:00Z' });
    Object.assign(ids, {
      approvals: run.suspension.approvalId,
      artifacts: await make(`artifacts?name=${SECRET}`, SECRET),
      calls: run.calls[0].id,
      memories: await make('memories', { text: SECRET }),
      origins: schedules,
      runs: run.id,
      schedules,
      sessions: session.id,
      streams: `session-${session.id}`,
    });
    if (isMarked) await owner.expect(204, 'POST', `/v1/devices/${tablet.id}/share`);
    await owner.setScopes(tablet, ALL_SCOPES);
    const hidden = [
      SECRET,
      ...['sessions', 'artifacts', 'memories', 'schedules'].map((it) => ids[it]),
    ];
    const logOf = async () =>
      (await eventsOf(owner)).filter(
        (it) =>
          hidden.some((word) => JSON.stringify(it).includes(word)) && it.actor.id === tablet.id,
      );
    const before = await logOf();
    const named = {
      sessionId: ids.sessions,
      threadId: ids.sessions,
      attachments: [ids.artifacts],
      callId: ids.calls,
    };
    for (const operation of operations) {
      const kind = /(\w+)\/\{/.exec(operation.path)?.[1];
      const isPrivate = kind in ids && kind !== 'agents';
      for (const request of [{}, ...fc.sample(fitting(document, operation, named), 2)]) {
        const { status, text } = await send(tablet, operation, ids, request);
        // An answer may repeat the id that was asked for.
        const asked = JSON.stringify(request) + (status >= 400 ? ids[kind] : '');
        const shown = hidden.filter((word) => text.includes(word) && !asked.includes(word));
        expect([nameOf(operation), status < 500, isPrivate && status < 400, shown]).toEqual([
          nameOf(operation),
          true,
          false,
          [],
        ]);
      }
    }
    expect(await logOf()).toEqual(before);
  },
);

it("tells another principal of no change of one's own", async () => {
  const stranger = await server.newOwner();
  const changes = await EventReader.open(stranger, '/v1/changes');
  await furnish(SECRET);
  const { id } = await stranger.openSession();
  await changes.sees('session.changed');
  expect(changes.frames.map(({ data }) => data.id)).toEqual([id]);
});

it('answers generated bad input on every route with neither a 500 nor a leak', async () => {
  await furnish(SECRET);
  const roles = ['admin', 'auditor'];
  const operator = await server.root.newDevice('operator', ALL_SCOPES, { roles });
  const worker = await server.root.expect(201, 'POST', '/v1/keys', {
    name: 'w',
    roles: ['worker'],
    agent: 'outside',
  });
  const statuses = new Set();
  let world;
  for (const operation of operations) {
    const needs = operation['x-needs'] ?? [];
    // The last route may have deleted or revoked what this one needs.
    if (!world || world.isChanged) world = await furnish('mine');
    const { owner, ids } = world;
    const isOperators = needs.length > 0 && needs.every((it) => roles.includes(it));
    const caller = needs.includes('worker') ? worker : isOperators ? operator : owner;
    for (const request of sample(mistreated(document, operation), operation, 12)) {
      const { status, text } = await send(caller, operation, { ...ids, agents: 'spare' }, request);
      const leaks =
        /\.[jt]s:\d+|node_modules|throughline\.[a-z]+\b.*(relation|column)/.test(text) ||
        (!isOperators && text.includes(SECRET));
      if (status >= 500 || leaks)
        throw new Error(
          `${nameOf(operation)} ${JSON.stringify(request)}: ${status} ${text.slice(0, 500)}`,
        );
      statuses.add(status);
      world.isChanged ||=
        status < 300 && /DELETE|revoke|cancel|scopes|resolve/.test(nameOf(operation));
    }
  }
  expect([...statuses]).toEqual(expect.arrayContaining([200, 201, 400, 404]));
  await server.ready();
}, 240_000);

it('still serves all that the first release described', () => {
  expect(breaksBetween(RELEASED, document)).toEqual([]);
});
