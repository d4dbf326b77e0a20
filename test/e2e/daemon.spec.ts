import { cpSync, existsSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { call, without } from '../support/api';
import { Daemon } from '../support/daemon';
import { LinkTap } from '../support/link-tap';
import {
  TEST_SERVER,
  base64Of,
  filesystemServer,
  imagePart,
  remoteServer,
  saidBy,
} from '../support/mcp';
import { Throughline, isRunning } from '../support/processes';
import { scratchFile, scratchFolder } from '../support/scratch';
import { Server } from '../support/server';
import { range, until } from '../support/until';

let server, owner, laptop;
beforeAll(async () => (server = await Server.start({ limits: { linkGraceSeconds: 2 } })));
beforeEach(newLaptop);

async function newLaptop() {
  owner = await server.newOwner();
  laptop = await owner.newDevice('laptop');
}

/** In a session of its own, so that no earlier result has tainted it. */
async function use(tool, args = {}) {
  const session = await owner.openSession({ mode: 'bypass' });
  return (await owner.say(session, call(`device.laptop.${tool}`, args))).calls[0];
}

async function effects() {
  const { capabilities } = await owner.read(`/v1/devices/${laptop.id}`);
  return Object.fromEntries(capabilities.map(({ name, effect }) => [name, effect]));
}

function serving(mcpServers, options = {}) {
  const file = scratchFile('mcp.json', JSON.stringify({ mcpServers }));
  return Daemon.start(laptop, { flags: ['--mcp-config', file], ...options });
}

describe('MCP servers', () => {
  it('the official filesystem server works through a device, as the manual sets it up', async () => {
    const folder = scratchFolder();
    const file = path.join(folder, 'note.txt');
    const manual = readFileSync(path.join(__dirname, '../../docs/guides/devices.md'), 'utf8');
    const { command, args } = filesystemServer(folder);
    const config = /```jsonc\n([^]*?)```/
      .exec(manual)[1]
      .replace('"npx"', JSON.stringify(command))
      .replace(/\["-y".*\]/, JSON.stringify(args));
    await Daemon.start(laptop, { flags: ['--mcp-config', scratchFile('mcp.json', config)] });
    expect(await effects()).toMatchObject({
      'files.read_text_file': 'read',
      'files.write_file': 'write',
      'files.move_file': 'execute',
    });

    const session = await owner.openSession();
    const run = await owner.say(
      session,
      call('device.laptop.files.write_file', { path: file, content: 'by MCP' }),
    );
    expect(existsSync(file)).toBe(false);
    await owner.approve(run);
    expect((await owner.finished(run.id)).calls).toMatchObject([
      { outcome: 'succeeded', trust: 'EXTERNAL_UNTRUSTED' },
    ]);
    expect(readFileSync(file, 'utf8')).toBe('by MCP');
    expect((await use('files.read_text_file', { path: file })).output.content).toEqual([
      { type: 'text', text: 'by MCP' },
    ]);
    // The server says these bytes twice, which is more than one frame holds.
    const { data } = imagePart(6_400_000);
    const shot = path.join(folder, 'shot.png');
    writeFileSync(shot, Buffer.from(data, 'base64'));
    const { files } = await use('files.read_media_file', { path: shot });
    expect(await base64Of(owner, files[0])).toBe(data);
    expect(await use('files.read_text_file', { path: __filename })).toMatchObject({
      outcome: 'failed',
      error: expect.stringMatching(/Access denied/),
    });
    expect(await use('files.write_file', { path: file })).toMatchObject({
      code: 'tool.invalid_arguments',
    });
  });

  it('cost only their own tools when they are bad, and are not believed', async () => {
    const daemon = await serving(
      {
        missing: { command: 'no-such-program-here' },
        dying: {
          command: process.execPath,
          args: ['-e', 'console.error("no licence"); process.exit(1)'],
        },
        miswritten: { command: 7 },
        good: { ...TEST_SERVER, env: { MINE: '${OUTER}' } },
      },
      { env: { OUTER: 'handed down' } },
    );
    for (const news of [
      /missing did not start .*ENOENT/,
      /dying did not start.*no licence/,
      /line 1: left out the MCP server miswritten/,
      /Left out the tool good.remote_ref: its inputSchema/,
      /good lists 1 tools without/,
    ])
      await daemon.process.prints(news);
    expect(await effects()).toMatchObject({ read_file: 'read', 'good.echo': 'execute' });
    expect(Object.keys(await effects())).toHaveLength(5 + 7);

    const { env, pid } = saidBy(await use('good.about'));
    expect(env.MINE).toBe('handed down');
    expect(env).not.toHaveProperty('THROUGHLINE_TOKEN');
    expect(await use('good.fail')).toMatchObject({ code: 'tool.error', error: '"on purpose"' });
    expect((await use('good.flood')).output.slice(-99)).toMatch(/x… \[cut by the device/);
    expect((await daemon.process.stop()).code).toBe(0);
    expect(isRunning(pid)).toBe(false);
  });

  it('get a call that was handed off, although they start after the daemon has attached', async () => {
    const gate = scratchFile('open', '');
    const script = 'until [ -e "$0" ]; do sleep 0.1; done; exec "$@"';
    const daemon = await serving({
      s: { command: 'sh', args: ['-c', script, gate, TEST_SERVER.command, ...TEST_SERVER.args] },
    });
    await daemon.process.stop();
    await owner.presenceBecomes(laptop, 'offline');
    const session = await owner.openSession({ mode: 'bypass', onDeviceOffline: 'wait' });
    const { id } = await owner.say(session, call('device.laptop.s.echo'));

    rmSync(gate);
    await daemon.boot();
    await (await owner.follow(session)).sees('tool.dispatched');
    writeFileSync(gate, '');
    expect((await owner.finished(id)).calls).toMatchObject([{ outcome: 'succeeded' }]);
  });

  it('are restarted after a crash, whose call is uncertain, and their new tools are registered', async () => {
    const MORE_TOOLS = path.join(scratchFolder(), 'tools.json');
    const daemon = await serving({ s: { ...TEST_SERVER, env: { MORE_TOOLS } } });
    expect(await use('s.crash')).toMatchObject({ outcome: 'uncertain' });
    expect(saidBy(await use('s.echo', { back: true }))).toEqual({ back: true });
    await daemon.process.prints(/s has stopped. It said: going down/);
    expect(await server.root.stream(`device-${laptop.id}`)).toHaveLength(2);

    writeFileSync(MORE_TOOLS, JSON.stringify(range(200).map((n) => `new${n}`)));
    expect(await use('s.announce')).toMatchObject({ outcome: 'succeeded' });
    await daemon.process.prints(
      /Left out the tool s.new199: a device offers at most 128[^]*with 128 tools/,
    );
    expect(await use('s.new0')).toMatchObject({ outcome: 'succeeded' });
  });

  it('may be remote, and come back', async () => {
    const remote = await remoteServer();
    await serving({
      far: { ...remote.config, throughline: { only: ['echo'], effect: 'network' } },
    });
    expect(Object.entries(await effects()).slice(5)).toEqual([['far.echo', 'network']]);
    await remote.stop();
    await remote.start();
    expect(saidBy(await use('far.echo', { a: 1 }))).toEqual({ a: 1 });
  });
});

describe('one MCP server', () => {
  let shared;
  beforeAll(async () => {
    await newLaptop();
    shared = { owner, laptop };
    const mcpServers = { s: { ...TEST_SERVER, envFile: '${workspaceFolder}/.env' } };
    const file = scratchFile('mcp.json', JSON.stringify({ mcpServers }));
    writeFileSync(path.join(path.dirname(file), '.env'), 'MINE=from the file');
    await Daemon.start(laptop, { folder: path.dirname(file), flags: ['--mcp-config', file] });
  });
  beforeEach(() => ({ owner, laptop } = shared));

  it('is restarted when it hangs, and the call is made once', async () => {
    const { pid } = saidBy(await use('s.about'));
    process.kill(pid, 'SIGSTOP');
    expect(saidBy(await use('s.about')).pid).not.toBe(pid);
    expect(isRunning(pid)).toBe(false);
  });

  it('passes on progress and cancellation', async () => {
    const file = path.join(scratchFolder(), 'news');
    const session = await owner.openSession({ mode: 'bypass' });
    const reader = await owner.follow(session);
    const runId = await owner.submit(session, call('device.laptop.s.hang', { file }));
    expect((await reader.sees('tool.progress')).text).toBe('1 of 3');
    await owner.expect(202, 'POST', `/v1/runs/${runId}/cancel`);
    await until(() => existsSync(file));
  });

  it('gets the values of an envFile, which like its configuration is out of reach of the file tools', async () => {
    expect(saidBy(await use('s.about')).env.MINE).toBe('from the file');
    for (const [own, why] of [
      ['mcp.json', /own files/],
      ['.env', /an MCP server's secrets/],
    ])
      expect(await use('write_file', { path: own, content: '' })).toMatchObject({
        error: expect.stringMatching(why),
      });
  });
});

it('lets no secret of its own reach the core, in output or progress', async () => {
  const secrets = { MY_API_KEY: 'never-inherited', GH_TOKEN: 'named-by-the-owner' };
  const [MCP_KEY, deploymentKey] = ['key-of-the-server', 'k'.repeat(40)];
  const data = path.dirname(scratchFile('deployment.key', `${deploymentKey}\n`));
  const mcpServers = { s: { ...TEST_SERVER, env: { MCP_KEY } } };
  const config = scratchFile('mcp.json', JSON.stringify({ mcpServers }));
  const tap = await LinkTap.to(server);
  await Daemon.start(laptop, {
    flags: ['--mcp-config', config, '--shell', '--shell-env', 'GH_TOKEN', '--shell-env', 'EDITOR'],
    env: { ...secrets, EDITOR: 'vi', THROUGHLINE_DATA_DIR: data },
    via: tap,
  });
  expect(saidBy(await use('s.about')).env.MCP_KEY).toBe('[secret]');
  const command = `echo "<$MY_API_KEY>" $EDITOR $GH_TOKEN ${owner.token} $(cat ${data}/deployment.key); sleep 0.6`;
  const said = '<> vi [secret] [secret] [secret]';
  expect((await use('shell', { command })).output.stdout).toBe(`${said}\n`);

  const sent = tap.passed.filter(({ type }) => type === 'result' || type === 'progress');
  for (const secret of [...Object.values(secrets), MCP_KEY, deploymentKey, owner.token])
    expect(JSON.stringify(sent)).not.toContain(secret);
  expect(sent).toContainEqual(expect.objectContaining({ type: 'progress', text: said }));
});

it('lets no tool write the marker over a secret, also after a restart, and keeps a document editable', async () => {
  const folder = scratchFolder();
  const [env, doc] = ['.env', 'doc.md'].map((name) => path.join(folder, name));
  const original = `TOKEN=${owner.token}\n`;
  writeFileSync(env, original);
  writeFileSync(doc, 'It prints [secret].');
  const daemon = await Daemon.start(laptop, { folder });
  const { content } = (await use('read_file', { path: '.env' })).output;
  expect(content).toBe('TOKEN=[secret]\n');
  await daemon.process.stop();
  const mcpServers = { files: filesystemServer(folder) };
  await daemon.boot(
    '--shell',
    '--mcp-config',
    scratchFile('mcp.json', JSON.stringify({ mcpServers })),
  );

  const session = await owner.openSession({ mode: 'bypass' });
  const made = await owner.say(session, call('artifact.create', { name: 'env', text: content }));
  for (const [tool, args] of [
    ['shell', { command: `echo '${content}' > .env` }],
    ['write_file', { path: '.env.new', content }],
    ['files.write_file', { path: env, content }],
    ['download_file', { path: '.env', artifactId: made.calls[0].output.id }],
  ]) {
    expect((await use(tool, args)).error).toMatch(/Nothing was changed.*edit only the rest/);
    expect(daemon.read('.env')).toBe(original);
  }
  await use('files.read_text_file', { path: doc });
  await use('files.write_file', { path: doc, content: 'It now prints [secret].' });
  await use('shell', { command: "echo ' So it prints [secret].' >> doc.md" });
  expect(daemon.read('doc.md')).toBe('It now prints [secret]. So it prints [secret].\n');
});

it.each([6, -6])('runs calls although its clock is off by %d minutes', async (minutes) => {
  const clock = scratchFile(
    'clock.cjs',
    `const { now } = Date; Date.now = () => now() + ${minutes * 60_000};`,
  );
  await Daemon.start(laptop, { env: { NODE_OPTIONS: `--require ${clock}` } });
  expect(await use('write_file', { path: 'a', content: '' })).toMatchObject({
    outcome: 'succeeded',
  });
});

it('hands in a result that missed its call, and then drops it from its journal', async () => {
  const tap = await LinkTap.to(server);
  const daemon = await Daemon.start(laptop, { flags: ['--shell'], via: tap });
  const session = await owner.openSession({ mode: 'bypass', onDeviceOffline: 'fail' });
  tap.swallows = ({ type }) => type === 'result';
  const runId = await owner.submit(
    session,
    call('device.laptop.shell', { command: 'echo private' }),
  );
  await until(() => tap.swallowed.length > 0);
  Object.assign(tap, { isDown: true, swallows: () => false }).cut();
  expect((await owner.finished(runId)).calls).toMatchObject([{ outcome: 'uncertain' }]);
  const journal = path.join(daemon.env.THROUGHLINE_DATA_DIR, 'journal');
  const entries = readdirSync(journal, { recursive: true }).filter((it) => it.endsWith('.json'));
  const isKept = () =>
    entries.some((entry) => readFileSync(path.join(journal, entry), 'utf8').includes('private'));
  expect(isKept()).toBe(true);

  tap.isDown = false;
  await until(() => !isKept());
  expect((await owner.read(`/v1/runs/${runId}`)).calls).toMatchObject([
    { outcome: 'uncertain', lateResult: { outcome: 'succeeded', output: { stdout: 'private\n' } } },
  ]);
  expect(await owner.all('/v1/notifications?kind=late_result')).toMatchObject([{ runId }]);
});

describe('a command whose link is lost', () => {
  let tap, daemon, journal;
  beforeEach(async () => {
    tap = await LinkTap.to(server);
    daemon = await Daemon.start(laptop, { flags: ['--shell'], via: tap });
    journal = path.join(daemon.env.THROUGHLINE_DATA_DIR, 'journal');
  });

  /** Leaves the link down, once a frame of this type has been lost. */
  async function losing(lostType) {
    tap.swallows = ({ type }) => type === lostType;
    const runId = await owner.submit(
      await owner.openSession({ mode: 'bypass' }),
      call('device.laptop.shell', { command: 'printf x >> effect' }),
    );
    await until(() => tap.swallowed.length > 0);
    Object.assign(tap, { isDown: true, swallows: () => false }).cut();
    return runId;
  }

  it.each(['deleted', 'restored from a snapshot'])(
    'does not run again after its journal was %s',
    async (fate) => {
      const snapshot = scratchFolder();
      if (fate !== 'deleted') cpSync(journal, snapshot, { recursive: true });
      const runId = await losing('result');
      rmSync(journal, { recursive: true });
      cpSync(snapshot, journal, { recursive: true });
      tap.isDown = false;
      await owner.finished(runId);
      await until(() => tap.passed.some(({ type }) => type === 'ack'));
      const [{ outcome, lateResult }] = (await owner.read(`/v1/runs/${runId}`)).calls;
      expect([outcome, lateResult, daemon.read('effect')]).toEqual(['uncertain', undefined, 'x']);
    },
  );

  it('runs on the next link if it was waiting for its confirmation', async () => {
    const runId = await losing('confirmation');
    tap.isDown = false;
    expect((await owner.finished(runId)).calls).toMatchObject([{ outcome: 'succeeded' }]);
    expect(daemon.read('effect')).toBe('x');
  });

  it('is later known not to have started, if it never arrived', async () => {
    const runId = await losing('call');
    await owner.expect(202, 'POST', `/v1/runs/${runId}/cancel`);
    tap.isDown = false;
    await until(() => tap.passed.some(({ type }) => type === 'ack'));
    expect((await owner.read(`/v1/runs/${runId}`)).calls).toMatchObject([
      { outcome: 'uncertain', lateResult: { error: 'The device never started this call.' } },
    ]);
    expect(daemon.read('effect')).toBeUndefined();
  });
});

describe('a command that runs', () => {
  let tap, daemon, runId, pid;
  beforeEach(async () => {
    tap = await LinkTap.to(server);
    daemon = await Daemon.start(laptop, { flags: ['--shell'], via: tap });
    const session = await owner.openSession({ mode: 'bypass', onDeviceOffline: 'fail' });
    const reader = await owner.follow(session);
    runId = await owner.submit(
      session,
      call('device.laptop.shell', { command: `sh -c 'echo $$; exec sleep 600' & wait` }),
    );
    pid = Number((await reader.sees('tool.progress')).text);
    expect(isRunning(pid)).toBe(true);
  });

  it('ends with a daemon that is killed', async () => {
    await daemon.process.stop('SIGKILL');
    await until(() => !isRunning(pid));
  });

  it.each([
    ['cancellation', () => owner.expect(202, 'POST', `/v1/runs/${runId}/cancel`)],
    ['revocation', () => owner.revoke(laptop)],
    ['a link that stays lost', () => ((tap.isDown = true), tap.cut())],
  ])('is aborted on %s, and never answered', async (_, happen) => {
    await happen();
    await daemon.process.prints(/shell failed: The call was aborted/);
    await until(() => !isRunning(pid));
    expect((await owner.finished(runId)).calls).toMatchObject([{ outcome: 'uncertain' }]);
    await daemon.process.stop();
    expect(tap.passed.filter(({ type }) => type === 'result')).toEqual([]);
  });
});

it('offers no shell unless it is told to, and says which scopes it lacks', async () => {
  await owner.setScopes(laptop, without('workspace.write'));
  const daemon = await Daemon.start(laptop);
  await daemon.process.prints(/lacks workspace.write/);
  expect(Object.keys(await effects())).toEqual([
    'list_dir',
    'read_file',
    'write_file',
    'upload_file',
    'download_file',
  ]);
});

it('stays unattached when its registration is refused, and says why', async () => {
  const surface = await owner.newDevice('chat', [], { kind: 'slack' });
  const daemon = new Throughline(['device', '--shell'], {
    THROUGHLINE_URL: server.url,
    THROUGHLINE_TOKEN: surface.token,
  });
  await daemon.prints(/Not attached: the core refused the registration.*offers no tools/);
  expect(await server.root.stream(`device-${surface.id}`)).toHaveLength(1);
  expect((await daemon.stop()).code).toBe(0);
});
