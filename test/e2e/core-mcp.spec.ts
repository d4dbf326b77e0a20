import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { ALL_SCOPES, call, problem } from '../support/api';
import {
  CURRENT_SERVER,
  TEST_SERVER,
  base64Of,
  filesystemServer,
  imagePart,
  remoteServer,
  saidBy,
} from '../support/mcp';
import { scratchFolder } from '../support/scratch';
import { Server } from '../support/server';
import { until } from '../support/until';

let server, root, remote, folder, moreTools, mcpServers;
beforeAll(async () => {
  folder = scratchFolder();
  moreTools = path.join(scratchFolder(), 'more.json');
  remote = await remoteServer({ MORE_TOOLS: moreTools });
  // The deployment is founded without them, so that they are newly configured.
  server = await Server.start({ env: { LOCAL_TOKEN: 'the-local-token' } });
  mcpServers = {
    files: { ...filesystemServer(folder), trustHints: true },
    local: { ...TEST_SERVER, env: { API_TOKEN: '${LOCAL_TOKEN}' }, effects: { about: 'read' } },
    remote: { ...remote.config, effects: { echo: 'read' } },
    current: { ...CURRENT_SERVER, only: ['about'] },
    slow: { ...remote.config, only: ['hang'], timeoutSeconds: 2 },
    wrong: { ...remote.config, headers: { authorization: 'Bearer the-wrong-key' } },
  };
  configure(mcpServers);
  await server.restart();
  root = server.root;
});

/** This takes effect at the next start. */
function configure(mcpServers) {
  writeFileSync(server.env.THROUGHLINE_CONFIG, JSON.stringify({ mcpServers }));
}

const namesIn = ({ tools }) => tools.map(({ name }) => name);

/** A call in a session of its own, which needs no approval. */
async function outcomeOf(tool, args = {}, session = undefined) {
  return (await root.say(session ?? (await root.openSession({ mode: 'bypass' })), call(tool, args)))
    .calls[0];
}

it('lets the first principal use a new server at once, through the gate', async () => {
  const session = await root.openSession();
  expect(namesIn(session)).toEqual(
    expect.arrayContaining(['mcp.files.write_file', 'mcp.local.echo', 'mcp.remote.echo']),
  );
  expect(namesIn(session)).not.toContain('mcp.local.remote_ref');
  const file = path.join(folder, 'note.txt');
  const waiting = await root.say(
    session,
    call('mcp.files.write_file', { path: file, content: 'hello' }),
  );
  expect([waiting.status, existsSync(file)]).toEqual(['WAITING_FOR_APPROVAL', false]);
  await root.approve(waiting);
  expect((await root.finished(waiting.id)).calls).toMatchObject([
    { outcome: 'succeeded', trust: 'EXTERNAL_UNTRUSTED' },
  ]);
  expect(readFileSync(file, 'utf8')).toBe('hello');
});

it('gives others only the effects that they are granted, for as long as they are', async () => {
  expect(namesIn(await (await server.newOwner()).openSession()).join()).not.toContain('mcp.');
  const phone = await root.newDevice('phone', [...ALL_SCOPES, 'mcp.remote.read']);
  const session = await phone.openSession();
  expect(namesIn(session).filter((name) => name.startsWith('mcp.'))).toEqual(['mcp.remote.echo']);
  expect(saidBy((await phone.say(session, call('mcp.remote.echo', { n: 1 }))).calls[0])).toEqual({
    n: 1,
  });
  await root.setScopes(phone, ALL_SCOPES);
  expect((await phone.say(session, call('mcp.remote.echo'))).calls[0].code).toBe('gate.scope');
  expect(
    await root.put(`/v1/devices/${phone.id}/scopes`, { scopes: ['mcp.nobody.read'] }),
  ).toMatchObject(problem(400, 'invalid_request', /no such MCP server/));
});

it('hands a server its credentials, and keeps them out of the log and the logs', async () => {
  const { env } = saidBy(await outcomeOf('mcp.local.about'));
  expect(env.API_TOKEN).toBe('[secret]');
  expect(Object.keys(env)).not.toContain('DATABASE_URL');
  expect(server.logs).toContainEqual(expect.objectContaining({ server: 'wrong', level: 'warn' }));
  expect(JSON.stringify([server.logs, await root.all('/v1/audit/events')])).not.toMatch(
    /the-(local-token|remote-key|wrong-key)/,
  );
});

it('writes no marker back over a secret, and keeps a document with that text editable', async () => {
  const writeBack = async (name, text) => {
    const file = path.join(folder, name);
    writeFileSync(file, text);
    const [read] = (await outcomeOf('mcp.files.read_text_file', { path: file })).output.content;
    const { error } = await outcomeOf('mcp.files.write_file', {
      path: file,
      content: `${read.text}!`,
    });
    return [readFileSync(file, 'utf8'), error];
  };
  expect(await writeBack('.env', `TOKEN=${root.token}`)).toEqual([
    `TOKEN=${root.token}`,
    expect.stringMatching(/Nothing was changed/),
  ]);
  expect(await writeBack('doc.md', 'It prints [secret]')).toEqual(['It prints [secret]!', null]);
});

it.each([
  ['mcp.local.fail', 'failed', 'tool.error'],
  ['mcp.local.flood', 'failed', 'tool.output_too_large'],
  ['mcp.local.crash', 'uncertain', 'tool.outcome_unknown'],
  ['mcp.local.echo', 'succeeded', null],
  ['mcp.current.about', 'succeeded', null],
  ['mcp.slow.hang', 'uncertain', 'tool.outcome_unknown'],
])('ends a call of %s as %s', async (tool, outcome, code) => {
  expect(await outcomeOf(tool, { file: path.join(folder, 'slow') })).toMatchObject({
    outcome,
    code,
  });
});

it('keeps an image of the official filesystem server as an artifact, and out of the log', async () => {
  const { data } = imagePart(800_000);
  const file = path.join(folder, 'shot.png');
  writeFileSync(file, Buffer.from(data, 'base64'));
  const session = await root.openSession();
  const { output, files } = await outcomeOf('mcp.files.read_media_file', { path: file }, session);
  const content = [{ type: 'image', mimeType: 'image/png', artifactId: files[0].id }];
  expect(output).toEqual({ content, structuredContent: { content } });
  expect(await root.all(`/v1/artifacts?sessionId=${session.id}`)).toMatchObject([
    { ...files[0], trust: 'EXTERNAL_UNTRUSTED', origin: { kind: 'mcp', id: 'files' } },
  ]);
  expect(await base64Of(root, files[0])).toBe(data);
  expect(JSON.stringify(await root.stream(`session-${session.id}`))).not.toContain(
    data.slice(0, 40),
  );
});

it('applies a changed list from the next session', async () => {
  writeFileSync(moreTools, '["old"]');
  const earlier = await until(async () => {
    const session = await root.openSession({ mode: 'bypass' });
    return namesIn(session).includes('mcp.remote.old') && session;
  });
  writeFileSync(moreTools, '["new"]');
  for (const tool of ['mcp.remote.new', 'mcp.remote.old'])
    expect((await outcomeOf(tool, {}, earlier)).code).toBe('tool.not_registered');
  expect((await outcomeOf('mcp.remote.new')).outcome).toBe('succeeded');
});

it('says that a server is unavailable while it is away', async () => {
  await remote.stop();
  expect(await outcomeOf('mcp.remote.about')).toMatchObject({
    outcome: 'unavailable',
    code: 'tool.server_unreachable',
  });
  await remote.start();
  await until(async () => (await outcomeOf('mcp.remote.about')).outcome === 'succeeded');
});

async function hanging(file) {
  const session = await root.openSession({ mode: 'bypass' });
  const reader = await root.follow(session);
  await reader.sees('session.opened');
  const runId = await root.submit(session, call('mcp.local.hang', { file }));
  expect((await reader.sees('tool.progress')).text).toBe('1 of 3');
  return { session, runId };
}

it('aborts a call when its run is cancelled', async () => {
  const file = path.join(folder, 'cancelled');
  const { runId } = await hanging(file);
  await root.expect(202, 'POST', `/v1/runs/${runId}/cancel`);
  await until(() => existsSync(file));
  expect((await root.finished(runId)).calls[0].outcome).toBe('uncertain');
});

it('repeats no call after a crash, and gives back no scope that an admin took', async () => {
  const { principalId, scopes } = await root.read('/v1/me');
  const kept = scopes.filter((scope) => !scope.startsWith('mcp.remote.'));
  await root.expect(200, 'PUT', `/v1/principals/${principalId}/scopes`, { scopes: kept });
  const tablet = await root.newDevice('tablet', kept);
  const { session, runId } = await hanging(path.join(folder, 'crashed'));
  configure({ local: mcpServers.local, remote: mcpServers.remote });
  await server.restart('SIGKILL');

  expect(await root.finished(runId)).toMatchObject({
    status: 'COMPLETED',
    calls: [{ outcome: 'uncertain' }],
  });
  const events = await root.stream(`session-${session.id}`);
  expect(events.filter(({ type }) => type === 'tool.dispatched')).toHaveLength(1);
  expect((await root.read('/v1/me')).scopes).toEqual(kept);

  // The scopes of the servers that are gone can stay while others are taken, but cannot come back.
  const isLeft = (scope) => !/^mcp\.(?!local\.)/.test(scope);
  const narrower = kept.filter((scope) => scope !== 'run.cancel');
  expect(narrower.every(isLeft)).toBe(false);
  for (const holder of [`devices/${tablet.id}`, `principals/${principalId}`]) {
    await root.expect(200, 'PUT', `/v1/${holder}/scopes`, { scopes: narrower });
    await root.expect(200, 'PUT', `/v1/${holder}/scopes`, { scopes: narrower.filter(isLeft) });
    expect(await root.put(`/v1/${holder}/scopes`, { scopes: narrower })).toMatchObject(
      problem(400, 'invalid_request', /no such MCP server/),
    );
  }
});
