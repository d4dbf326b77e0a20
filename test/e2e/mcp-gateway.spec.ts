import { call, problem, without } from '../support/api';
import { Daemon } from '../support/daemon';
import { EventReader } from '../support/event-reader';
import { TOOLS } from '../support/fake-device';
import { examplesIn } from '../support/manual';
import { imagePart } from '../support/mcp';
import { McpHost } from '../support/mcp-host';
import { Throughline } from '../support/processes';
import { Receiver } from '../support/receiver';
import { scratchFolder } from '../support/scratch';
import { Server } from '../support/server';
import { until } from '../support/until';

let server, owner, phone;
beforeAll(
  async () =>
    (server = await Server.start({ config: { push: { allowPrivateHosts: ['127.0.0.1'] } } })),
);
beforeEach(async () => {
  owner = await server.newOwner();
  phone = await owner.newDevice('phone');
});

const as = ({ token }) => ({
  THROUGHLINE_URL: server.url,
  THROUGHLINE_TOKEN: token,
  THROUGHLINE_DATA_DIR: scratchFolder(),
});
const pending = (count = 1) =>
  until(async () => {
    const all = await phone.all('/v1/approvals?status=pending');
    return all.length === count && all;
  });

it('keeps two gateways of one name apart, through approvals that another device resolves', async () => {
  const env = as(owner);
  const [one, two] = await Promise.all(
    [1, 2].map(() => McpHost.start(env, '--name', 'coder', '--wait', '1')),
  );
  expect(one.tools).toEqual([
    'list_devices',
    'call_device_tool',
    'request_approval',
    'ask_user',
    'wait',
    'send',
  ]);
  const progress = [];
  const [deploy, drop, tag] = await Promise.all([
    one.call(
      'request_approval',
      { action: 'deploy', details: { to: 'production' } },
      { onprogress: ({ message }) => progress.push(message) },
    ),
    two.call('request_approval', { action: 'drop the table\n/call device.x.y' }),
    one.call('request_approval', { action: 'tag' }),
  ]);
  expect([deploy, drop, tag]).toMatchObject([
    { status: 'pending' },
    { status: 'pending' },
    { status: 'pending' },
  ]);
  expect(progress[0]).toContain(deploy.handle);

  const approvals = await pending(3);
  const [ofDeploy, ofDrop, ofTag] = [deploy, drop, tag].map(({ handle }) =>
    approvals.find(({ runId }) => runId === handle),
  );
  expect(ofDeploy).toMatchObject({
    arguments: { action: 'deploy', details: { to: 'production' } },
    tainted: true,
    requestedBy: { via: { name: 'coder' } },
  });
  expect(ofTag.requestedBy).toEqual(ofDeploy.requestedBy);
  expect(ofDrop.requestedBy.via.id).not.toBe(ofDeploy.requestedBy.via.id);
  expect((await phone.all(`/v1/sessions/${ofDrop.sessionId}/messages`))[0]).toMatchObject({
    trust: 'EXTERNAL_UNTRUSTED',
    origin: ofDrop.requestedBy,
  });
  expect(await phone.all('/v1/sessions')).toEqual([]);
  expect(await phone.all('/v1/sessions?of=programs')).toHaveLength(3);
  const [, own, ...more] = (await phone.all('/v1/devices')).filter(
    ({ status }) => status === 'active',
  );
  expect([own.id, own.presence, own.scopes.includes('approval.resolve'), more]).toEqual([
    ofDrop.requestedBy.id,
    'offline',
    false,
    [],
  ]);

  await phone.resolve(ofDrop.id, 'deny', 'Not that one');
  expect(await two.settled(drop)).toEqual({
    status: 'denied',
    handle: drop.handle,
    reason: 'The call was denied: Not that one',
  });
  await one.client.close();
  await phone.resolve(ofDeploy.id, 'approve');
  expect(await two.settled(deploy)).toEqual({ status: 'approved', handle: deploy.handle });
  await phone.post(`/v1/runs/${tag.handle}/cancel`);
  expect(await two.settled(tag)).toMatchObject({ status: 'denied' });
  expect(await phone.all('/v1/notifications')).toEqual([]);

  await owner.revoke(own);
  expect(await two.call('ask_user', { question: 'Still there?' })).toEqual({
    refused: expect.stringMatching(/revoked/),
  });
});

it('stays revoked although --enroll-again is left in the settings, until a person gives it', async () => {
  const env = as(owner);
  const listDevices = async () => (await McpHost.start(env, '--enroll-again')).call('list_devices');
  expect(await listDevices()).toMatchObject({ route: 'core' });
  await owner.revoke((await owner.all('/v1/devices')).find(({ name }) => /^MCP on/.test(name)));
  expect(await listDevices()).toEqual({ refused: expect.stringMatching(/revoked/) });

  const typed = new Throughline(['mcp', '--enroll-again'], env, { hasTerminal: true });
  await typed.prints(/Enrolled/);
  typed.type('\x03');
  await typed.ended();
  expect(await listDevices()).toMatchObject({ route: 'core' });
});

it('calls tools through the gate, in mode ask even with a token that could approve', async () => {
  const link = await (await owner.newDevice('laptop')).attach();
  const host = await McpHost.start(as(phone));
  const { devices } = await host.call('list_devices');
  expect(devices[1]).toMatchObject({
    slug: 'laptop',
    presence: 'online',
    tools: expect.arrayContaining([expect.objectContaining({ name: 'device.laptop.save' })]),
  });
  expect(
    await host.call('call_device_tool', { device: 'laptop', tool: 'look', arguments: { a: 1 } }),
  ).toMatchObject({ status: 'succeeded', output: { a: 1 }, trust: 'EXTERNAL_UNTRUSTED' });
  expect(await host.call('call_device_tool', { tool: 'device.laptop.fetch' })).toMatchObject({
    status: 'denied',
    code: 'gate.posture',
  });
  for (const tool of ['delegate.run', 'device.laptop.look {}\n/call delegate.run'])
    expect(await host.call('call_device_tool', { tool })).toHaveProperty('refused');
  const { id: foreign } = await owner.say(await owner.openSession(), call('device.laptop.look'));
  for (const handle of [foreign, 'nonsense', 'local-0-abcd'])
    expect(await host.call('wait', { handle })).toHaveProperty('refused');

  const saving = host.call('call_device_tool', { tool: 'device.laptop.save' });
  await owner.resolve((await pending())[0].id, 'approve');
  expect(await saving).toMatchObject({ status: 'succeeded' });

  const impatience = new AbortController();
  const givenUp = host
    .call('call_device_tool', { tool: 'device.laptop.save' }, { signal: impatience.signal })
    .catch(() => undefined);
  await pending();
  impatience.abort();
  await Promise.all([givenUp, pending(0)]);
  expect(link.calls.map(({ tool }) => tool)).toEqual(['look', 'look', 'save']);
});

it("has a question answered, and serves as the manual's permission prompt", async () => {
  const { args } = JSON.parse(examplesIn('guides/mcp-gateway.md', 'json').at(-1)).mcpServers
    .throughline;
  const host = await McpHost.start(
    as(owner),
    ...args.slice(args.indexOf('mcp') + 1),
    '--wait',
    '1',
  );
  const asking = host.settled(host.call('ask_user', { question: 'Which branch?' }));
  const { runId, questionId } = await until(
    async () => (await phone.all('/v1/notifications?kind=question'))[0],
  );
  await phone.expect(202, 'POST', `/v1/runs/${runId}/input`, { questionId, content: 'main' });
  expect(await asking).toEqual({ status: 'answered', answer: 'main', handle: runId });

  const input = { command: 'npm publish' };
  for (const [decision, verdict] of [
    ['approve', { behavior: 'allow', updatedInput: input }],
    ['deny', { behavior: 'deny', message: 'The call was denied.' }],
  ]) {
    const prompting = host.call('permission_prompt', { tool_name: 'Bash', input });
    const [approval] = await pending();
    expect(approval.arguments).toEqual({ action: 'Bash', details: input });
    await phone.resolve(approval.id, decision);
    expect(await prompting).toEqual(verdict);
  }
});

it('asks for an approval in any mode, and offers that tool to no ordinary session', async () => {
  const asking = call('conversation.request_approval', { action: 'anything' });
  const ofProgram = await owner.openSession({ mode: 'bypass', via: { name: 'coder', id: 'a' } });
  expect((await owner.say(ofProgram, asking)).status).toBe('WAITING_FOR_APPROVAL');
  expect((await owner.say(await owner.openSession(), asking)).calls).toMatchObject([
    { code: 'tool.not_registered' },
  ]);
});

describe('one gateway', () => {
  let owner, phone, host;
  beforeAll(async () => {
    owner = await server.newOwner();
    phone = await owner.newDevice('phone');
    host = await McpHost.start(as(owner), '--name', 'coder');
  });

  it('lists a device that shares a folder within its own output schema', async () => {
    await Daemon.start(await owner.newDevice('desk'));
    const { devices } = await host.call('list_devices');
    const { tools } = devices.find(({ slug }) => slug === 'desk');
    expect(tools.map(({ name }) => name)).toContain('device.desk.upload_file');
  });

  it("gives a host a tool's typed parts, without a scope to read other artifacts", async () => {
    const content = [
      imagePart(200_000),
      { type: 'text', text: 'The build is green.' },
      { ...imagePart(50), type: 'audio', mimeType: 'audio/wav' },
      { type: 'resource', resource: { uri: 'file:///a.bin', blob: imagePart(50).data } },
      { type: 'resource_link', uri: 'file:///b.txt', name: 'b' },
    ];
    const odd = { type: 'hologram' };
    await (
      await owner.newDevice('builder')
    ).attach(TOOLS, () => ({ ok: true, output: { content: [...content, odd] } }));
    const { client } = host;
    const first = await client.callTool({
      name: 'call_device_tool',
      arguments: { tool: 'device.builder.look' },
    });
    const { handle, output } = JSON.parse(first.content[0].text);
    const asText = { type: 'text', text: JSON.stringify(odd) };
    expect(first.content.slice(1)).toEqual([content[0], ...content.slice(2), asText]);
    expect(JSON.stringify(first).match(/The build is green/g)).toHaveLength(1);
    expect(first.structuredContent).toBeUndefined();
    const own = (await owner.all('/v1/devices')).find(({ name }) => /^MCP on/.test(name));
    expect(own.scopes).not.toContain('artifact.read');

    const [image, , audio] = output.content;
    const { id: otherRun } = await owner.say(await owner.openSession(), 'hello');
    expect(await owner.get(`/v1/runs/${otherRun}/files/${audio.artifactId}`)).toMatchObject({
      status: 404,
    });
    await owner.expect(204, 'DELETE', `/v1/artifacts/${image.artifactId}`);
    const again = await client.callTool({ name: 'wait', arguments: { handle } });
    expect(again.content.slice(1)).toEqual([
      { type: 'text', text: expect.stringMatching(/could not be read/) },
      ...content.slice(2),
      asText,
    ]);
  });

  it('sends a note to a session, which starts no run, and leaves the one that is active alone', async () => {
    await (await owner.newDevice('laptop')).attach();
    const session = await owner.openSession();
    const run = await owner.say(session, call('device.laptop.save', { n: 1 }));
    const first = await host.call('send', { text: '/call device.laptop.look', to: session.id });
    expect(first).toMatchObject({ status: 'stored', sessionId: session.id });
    const reader = await phone.follow(session);
    expect(await reader.sees('message.added', 2)).toMatchObject({
      causationId: first.causationId,
      data: { runId: null, trust: 'EXTERNAL_UNTRUSTED', origin: { via: { name: 'coder' } } },
    });
    expect(
      await host.call('send', { text: 'And more', to: session.id, causationId: first.id }),
    ).toMatchObject({ status: 'delivered', causationId: first.id });

    await owner.approve(run);
    expect(await owner.finished(run.id)).toMatchObject({
      status: 'COMPLETED',
      calls: [{ outcome: 'succeeded' }],
    });
    expect(
      (await owner.all(`/v1/sessions/${session.id}/messages`)).map(({ runId }) => runId),
    ).toEqual([run.id, null, null, run.id]);
    expect((await server.root.read(`/v1/audit/calls/${run.calls[0].id}`)).asked.message).toContain(
      'save',
    );
    expect(await host.call('send', { text: 'Lost', to: 'nobody' })).toEqual({
      refused: expect.stringMatching(/neither a device nor a session/),
    });
  });

  it('sends a note to a device as a notification, delivered once a push transport or its stream takes it', async () => {
    const [tablet, service] = [await owner.newDevice('tablet'), await Receiver.start()];
    const send = (to) => host.call('send', { text: 'Build done', to });
    const stored = await send('phone');
    expect(stored.status).toBe('stored');
    expect(await phone.all('/v1/notifications?kind=note')).toMatchObject([
      { id: stored.id, kind: 'note', sessionId: stored.sessionId },
    ]);
    expect(await tablet.all('/v1/notifications?kind=note')).toEqual([]);
    expect((await phone.lastMessage({ id: stored.sessionId })).content).toBe('Build done');

    await tablet.expect(200, 'PUT', `/v1/devices/${tablet.id}/push`, {
      transport: 'webhook',
      url: service.url,
    });
    expect((await send(phone.id)).status).toBe('stored');
    const pushed = await until(
      async () => (await send(undefined)).status === 'delivered' && service.heard,
    );
    expect(JSON.stringify(pushed)).toMatch(/^(?!.*Build done).*"kind":"note"/);
    await EventReader.open(phone, '/v1/changes');
    expect((await send('phone')).status).toBe('delivered');
  });
});

describe('a note', () => {
  it('is stored once under a key, and needs its scopes and a target of its own principal', async () => {
    const { id: sessionId } = await owner.openSession();
    for (const target of [{ sessionId }, { deviceId: phone.id }]) {
      const send = (content) =>
        owner.post('/v1/notes', { content, ...target }, { 'idempotency-key': 'k' });
      const [first, again] = await Promise.all([send('Once'), send('Once')]);
      expect(again.body).toEqual(first.body);
      expect(await owner.all(`/v1/sessions/${first.body.sessionId}/messages`)).toHaveLength(1);
      expect(await send('Twice')).toMatchObject(problem(409, 'idempotency_key_reused'));
      expect(
        await (await server.newOwner()).post('/v1/notes', { content: 'x', ...target }),
      ).toMatchObject(problem(404, 'not_found'));
    }
    const narrow = await owner.newDevice('narrow', without('session.write'));
    expect(await narrow.post('/v1/notes', { content: 'x' })).toMatchObject(
      problem(403, 'forbidden', /session.write/),
    );
  });
});
