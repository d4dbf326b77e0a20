import { randomUUID } from 'node:crypto';
import { DeploymentKey } from '#libs/settings';
import { ALL_SCOPES, Api, problem } from '../support/api';
import { Server } from '../support/server';
import { range, until } from '../support/until';

const SECRET = 'a deployment key of sufficient length';
let server, owner;
beforeAll(async () => (server = await Server.start({ env: { THROUGHLINE_SECRET: SECRET } })));
beforeEach(async () => (owner = await server.newOwner()));

async function newKey(roles, principalId = undefined) {
  const { id, token } = await server.root.expect(201, 'POST', '/v1/keys', {
    name: 'key',
    roles,
    principalId,
  });
  return Object.assign(new Api(server.url, token), { id });
}
const narrow = ({ principalId }, scopes) =>
  server.root.expect(200, 'PUT', `/v1/principals/${principalId}/scopes`, { scopes });
const device = (more = {}) => ({ name: 'd', kind: 'mobile', scopes: [], ...more });
const invite = async (issuer, more = {}) =>
  (await issuer.expect(201, 'POST', '/v1/enrollments', device(more))).code;
const redeem = (code, at = server) => at.anonymous.post('/v1/enrollments/redeem', { code });

describe('keys and roles', () => {
  it('starts with one key that holds everything', async () => {
    expect(await server.root.read('/v1/me')).toMatchObject({
      roles: ['owner', 'admin', 'auditor'],
      scopes: ALL_SCOPES,
    });
  });

  it('refuses a token that was altered anywhere', async () => {
    const { token } = await owner.newDevice('phone');
    const flip = (at) => token.slice(0, at) + (token[at] === '0' ? '1' : '0') + token.slice(at + 1);
    for (const forged of [
      flip(5),
      flip(35),
      flip(token.length - 1),
      token.replace('tld', 'tlk'),
      'nonsense',
    ]) {
      expect(await new Api(server.url, forged).get('/v1/me')).toMatchObject(
        problem(401, 'unauthenticated'),
      );
    }
  });

  it('gives an auditor every stream and no scope', async () => {
    const auditor = await newKey(['auditor']);
    const session = await owner.openSession();
    expect(await auditor.stream(`session-${session.id}`)).toMatchObject([
      { type: 'session.opened', principalId: owner.principalId },
    ]);
    expect(await auditor.all('/v1/scopes')).toContainEqual(
      expect.objectContaining({ principalId: owner.principalId }),
    );
    expect(await auditor.post('/v1/sessions', {})).toMatchObject(
      problem(403, 'forbidden', /session.write/),
    );
  });

  it('revokes a key at once, with its streams and its runs', async () => {
    const key = await newKey(['owner'], owner.principalId);
    const session = await key.openSession();
    const stream = await key.follow(session);
    const run = await key.say(session, '/call conversation.ask_user {"question":"?"}');
    await server.root.expect(200, 'POST', `/v1/keys/${key.id}/revoke`);
    expect(await key.get('/v1/me')).toMatchObject(problem(401, 'unauthenticated', /revoked/));
    await stream.ends();
    await owner.runBecomes(run.id, 'CANCELLED');
    expect(await server.root.all('/v1/keys')).toContainEqual(
      expect.objectContaining({ id: key.id, status: 'revoked' }),
    );
  });

  it('lets whoever has the deployment key back in, once per fresh proof', async () => {
    const prove = (secret, at = new Date().toISOString(), nonce = randomUUID()) => ({
      nonce,
      at,
      proof: new DeploymentKey(secret).recoveryProof(nonce, at),
    });
    const recover = (proof) => server.anonymous.post('/v1/keys/recover', proof);
    const proof = prove(SECRET);
    const { token } = (await recover(proof)).body;
    const { keyId: _, ...founder } = await server.root.read('/v1/me');
    expect(await new Api(server.url, token).read('/v1/me')).toMatchObject(founder);
    expect(await recover(proof)).toMatchObject(problem(401, 'unauthenticated', /already used/));
    expect(await recover(prove('another'))).toMatchObject(
      problem(401, 'unauthenticated', /deployment key/),
    );
    for (const at of ['2001-01-01T00:00:00Z', 'never']) {
      expect(await recover(prove(SECRET, at))).toMatchObject(
        problem(401, 'unauthenticated', /five minutes/),
      );
    }
  });
});

describe('granting', () => {
  it('lets a manager narrow a device that holds more than itself, but not widen it again', async () => {
    const manager = await owner.newDevice('manager', ['session.read'], { manager: true });
    const laptop = await owner.newDevice('laptop', ['run.write', 'sandbox.execute']);
    await manager.setScopes(laptop, ['session.read', 'run.write']);
    expect(
      await manager.put(`/v1/devices/${laptop.id}/scopes`, {
        scopes: ['run.write', 'sandbox.execute'],
      }),
    ).toMatchObject(problem(403, 'forbidden', /hold: sandbox\.execute\.$/));
    expect((await laptop.read('/v1/me')).scopes).toEqual(['session.read', 'run.write']);

    const terms = `/v1/devices/${laptop.id}/delegation`;
    await owner.expect(200, 'PUT', terms, { ttlSeconds: 7200 });
    expect(await manager.expect(200, 'PUT', terms, { ttlSeconds: 3600 })).toMatchObject({
      approvals: true,
      ttlSeconds: 3600,
    });
    expect(await manager.put(terms, { ttlSeconds: 7200 })).toMatchObject(problem(403, 'forbidden'));
  });

  it('never passes on more than the caller holds, by any route', async () => {
    const manager = await owner.newDevice('manager', ['session.read'], { manager: true });
    const lent = await server.root.newDevice('lent', ['session.read'], {
      manager: true,
      roles: ['admin'],
    });
    const browser = await server.root.newDevice('browser', ALL_SCOPES, {
      manager: true,
      roles: ['admin', 'auditor'],
    });
    const admin = await newKey(['admin']);
    for (const [caller, method, path, body] of [
      [manager, 'POST', '/v1/devices', device({ scopes: ['run.write'] })],
      [manager, 'POST', '/v1/enrollments', device({ scopes: ['run.write'] })],
      [manager, 'PUT', `/v1/devices/${manager.id}/scopes`, { scopes: ['run.write'] }],
      [manager, 'POST', '/v1/devices', device({ manager: true })],
      [owner, 'POST', '/v1/devices', device({ roles: ['auditor'] })],
      [owner, 'POST', '/v1/devices', device({ roles: ['owner'] })],
      [lent, 'POST', '/v1/devices', device({ roles: ['admin'] })],
      [lent, 'POST', '/v1/keys', { name: 'k', roles: ['owner'] }],
      [lent, 'POST', '/v1/keys', { name: 'k', roles: ['admin'] }],
      [lent, 'POST', '/v1/principals', { name: 'p' }],
      [browser, 'POST', '/v1/keys', { name: 'k', roles: ['auditor'] }],
      [browser, 'POST', '/v1/principals', { name: 'p' }],
      [admin, 'POST', '/v1/keys', { name: 'k', roles: ['auditor'] }],
    ]) {
      expect(await caller.request(method, path, body)).toMatchObject(problem(403, 'forbidden'));
    }
    expect((await manager.post('/v1/devices', device({ scopes: ['session.read'] }))).status).toBe(
      201,
    );
  });

  it("keeps what is effective within the principal's scopes, as they change", async () => {
    const phone = await owner.newDevice('phone', ['session.read', 'run.write']);
    await narrow(owner, ['session.read', 'run.read']);
    expect((await phone.read('/v1/me')).scopes).toEqual(['session.read']);
    expect(await owner.all('/v1/scopes')).toMatchObject([
      { kind: 'key', effective: ['session.read', 'run.read'] },
      {
        kind: 'device',
        id: phone.id,
        granted: ['session.read', 'run.write'],
        effective: ['session.read'],
      },
    ]);
    expect(await owner.all('/v1/scopes?scope=run.write')).toEqual([]);
    await narrow(owner, ALL_SCOPES);
    expect(await owner.all('/v1/scopes?scope=run.write')).toHaveLength(2);
  });

  it('lets a device revoke itself, and no other', async () => {
    const [phone, tablet] = [await owner.newDevice('phone'), await owner.newDevice('tablet')];
    expect(await phone.post(`/v1/devices/${tablet.id}/revoke`)).toMatchObject(
      problem(403, 'forbidden'),
    );
    await phone.revoke(phone);
    await owner.revoke(phone);
    expect((await owner.all('/v1/devices')).map(({ status }) => status)).toEqual([
      'revoked',
      'active',
    ]);
  });

  it('gives a slug to one active device at a time', async () => {
    const twins = await Promise.all(range(3).map(() => owner.newDevice('Work PC')));
    expect(twins.map(({ slug }) => slug).sort()).toEqual(['work-pc', 'work-pc-2', 'work-pc-3']);
    await owner.revoke(twins.find(({ slug }) => slug === 'work-pc'));
    expect((await owner.newDevice('work pc')).slug).toBe('work-pc');
  });
});

describe('an enrolment code', () => {
  it('is redeemed once, however it is typed and however many race', async () => {
    const code = await invite(owner, { scopes: ['session.read'] });
    const answers = await Promise.all(
      range(5).map(() => redeem(` ${code.toLowerCase().replaceAll('-', ' ')} `)),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 401, 401, 401, 401]);
    const { keyId } = await owner.read('/v1/me');
    expect(await owner.all('/v1/devices')).toMatchObject([
      { enrolledBy: keyId, scopes: ['session.read'] },
    ]);
  });

  it('gives the same token to a repeat by its redeemer, and to nobody else', async () => {
    const code = await invite(owner);
    const keyed = (key) =>
      server.anonymous.post('/v1/enrollments/redeem', { code }, { 'idempotency-key': key });
    const [first, ...repeats] = await Promise.all(range(3).map(() => keyed('a secret key')));
    for (const { status, body } of [...repeats, await keyed('a secret key')])
      expect([status, body]).toEqual([201, first.body]);
    const { id, token } = first.body;
    expect(await new Api(server.url, token).read('/v1/me')).toMatchObject({ deviceId: id });
    expect(await owner.all('/v1/devices')).toHaveLength(1);
    for (const answer of [await keyed('another key'), await redeem(code)])
      expect(answer).toMatchObject(problem(401, 'unauthenticated', /already used/));
    const log = JSON.stringify(await server.root.all('/v1/audit/events'));
    for (const secret of [code, 'a secret key', token.slice(-64)])
      expect(log).not.toContain(secret);
    await owner.revoke({ id });
    expect(await keyed('a secret key')).toMatchObject(problem(401, 'unauthenticated', /revoked/));
  });

  it("dies with its issuer, or with the issuer's scopes", async () => {
    const manager = await owner.newDevice('manager', ['session.read'], { manager: true });
    const code = await invite(manager, { scopes: ['session.read'] });
    await owner.setScopes(manager, []);
    expect(await redeem(code)).toMatchObject(problem(403, 'forbidden', /session.read/));
    await owner.revoke(manager);
    expect(await redeem(code)).toMatchObject(problem(401, 'unauthenticated', /revoked/));
  });

  it('expires', async () => {
    const brief = await Server.start({ limits: { enrollmentTtlSeconds: 1 } });
    const { code, expiresAt } = await brief.root.expect(201, 'POST', '/v1/enrollments', device());
    await until(() => new Date() > new Date(expiresAt));
    expect(await redeem(code, brief)).toMatchObject(problem(401, 'unauthenticated', /expired/));
  });

  it('cannot be guessed at without limit, and guesses store nothing', async () => {
    const strict = await Server.start({ limits: { failedSignInsPerMinute: 3 } });
    expect((await redeem(await invite(strict.root), strict)).status).toBe(201);
    const before = await strict.root.all('/v1/audit/events');
    const statuses = [];
    for (const n of range(5)) {
      const headers = { 'x-forwarded-for': `192.0.2.${n}` };
      statuses.push(
        (await strict.anonymous.post('/v1/enrollments/redeem', { code: `guess${n}` }, headers))
          .status,
      );
    }
    expect(statuses).toEqual([401, 401, 401, 429, 429]);
    expect(Number((await redeem('guess', strict)).headers.get('retry-after'))).toBeGreaterThan(0);
    expect(await strict.root.all('/v1/audit/events')).toEqual(before);
  });
});

it("answers 404 for everything of another principal's", async () => {
  const laptop = await owner.newDevice('laptop');
  await laptop.attach();
  const session = await owner.openSession();
  const run = await owner.say(session, '/call device.laptop.save');
  const stranger = await server.newOwner();
  const { approvalId } = run.suspension;
  for (const [method, path, body] of [
    ['GET', `/v1/sessions/${session.id}`],
    ['GET', `/v1/sessions/${session.id}/messages`],
    ['GET', `/v1/sessions/${session.id}/events`],
    ['POST', `/v1/sessions/${session.id}/messages`, { content: 'hi' }],
    ['GET', `/v1/runs/${run.id}`],
    ['POST', `/v1/runs/${run.id}/cancel`],
    ['POST', `/v1/runs/${run.id}/input`, { questionId: 'q', content: '' }],
    ['GET', `/v1/approvals/${approvalId}`],
    ['POST', `/v1/approvals/${approvalId}/resolve`, { decision: 'approve' }],
    ['GET', `/v1/devices/${laptop.id}`],
    ['PUT', `/v1/devices/${laptop.id}/scopes`, { scopes: [] }],
    ['POST', `/v1/devices/${laptop.id}/revoke`],
    ['GET', `/v1/scopes?principalId=${owner.principalId}`],
  ]) {
    expect(await stranger.request(method, path, body)).toMatchObject(problem(404, 'not_found'));
  }
  for (const list of ['sessions', 'approvals', 'devices'])
    expect(await stranger.all(`/v1/${list}`)).toEqual([]);
  expect((await stranger.openSession()).tools.filter(({ deviceId }) => deviceId)).toEqual([]);
});

it("names an origin and tells a device's history, to its principal alone", async () => {
  const [mine, stranger] = [await server.newOwner(), await server.newOwner()];
  const watch = await mine.newDevice('Watch', ['approval.read']);
  await (await watch.attach()).leave();
  await mine.presenceBecomes(watch, 'offline');
  await mine.setScopes(watch, ['approval.read', 'run.read']);
  const { keyId } = await mine.read('/v1/me');
  const history = `/v1/devices/${watch.id}/history`;

  expect(await watch.read(`/v1/origins/${watch.id}`)).toEqual({
    kind: 'device',
    id: watch.id,
    name: 'Watch',
    deviceKind: 'laptop',
  });
  expect(await watch.read(`/v1/origins/${keyId}`)).toMatchObject({ kind: 'key', deviceKind: null });
  expect(await mine.all(history, 3)).toMatchObject([
    { type: 'device.scopes_changed', by: { id: keyId }, scopes: ['run.read', 'approval.read'] },
    { type: 'device.detached', reason: 'closed' },
    { type: 'device.attached' },
    { type: 'device.registered' },
  ]);
  expect(await watch.get(history)).toMatchObject(problem(403, 'forbidden'));
  for (const path of [history, `/v1/origins/${watch.id}`, `/v1/origins/${keyId}`])
    expect(await stranger.get(path)).toMatchObject(problem(404, 'not_found'));
});
