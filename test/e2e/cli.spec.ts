import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import path from 'node:path';
import { call } from '../support/api';
import { cleanUp } from '../support/cleanup';
import { FakeModel } from '../support/fake-model';
import { freePort, listen } from '../support/ports';
import { ROOT, Throughline, run, spawnOnTerminal } from '../support/processes';
import { scratchFolder } from '../support/scratch';
import { Server } from '../support/server';
import { until } from '../support/until';

let server, local, owner;
beforeAll(async () => {
  server = await Server.start();
});

/** Each test has a principal of its own, whose token lies where the first start puts the owner's. */
beforeEach(async () => {
  owner = await server.newOwner();
  local = { THROUGHLINE_DATA_DIR: scratchFolder() };
  writeFileSync(path.join(local.THROUGHLINE_DATA_DIR, 'owner.token'), owner.token);
  writeFileSync(path.join(local.THROUGHLINE_DATA_DIR, 'server.url'), server.url);
});

/** For a test that needs the server's very folder, and so acts as the first owner. */
function useServerFolder() {
  local = { THROUGHLINE_DATA_DIR: server.env.THROUGHLINE_DATA_DIR };
}

async function json(args, env = local) {
  const { code, stdout, stderr } = await run([...args, '--json'], env);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return JSON.parse(stdout);
}

it("takes a newcomer through the README's first screen", async () => {
  useServerFolder();
  const readme = readFileSync(path.join(ROOT, 'README.md'), 'utf8');
  const [deviceArgs, chatArgs] = [...readme.matchAll(/^npx throughline ([^#\n]*\w)/gm)].map(
    ([, line]) => line.split(' '),
  );
  const [, message] = /^> (\/call .*)$/m.exec(readme);
  const cwd = scratchFolder();
  await new Throughline(deviceArgs, local, { cwd }).prints(/Attached/);

  const chat = await run(chatArgs, local, `${message}\ny\n`);
  expect(chat).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Approve\? \[y\/n\] y[^]*write_file succeeded/),
  });
  const written = JSON.parse(message.slice(message.indexOf('{')));
  expect(readFileSync(path.join(cwd, deviceArgs.at(-1), written.path), 'utf8')).toBe(
    written.content,
  );
});

describe('device', () => {
  const daemon = (...more) =>
    new Throughline(['device', '--name', 'laptop', '--share', scratchFolder(), ...more], local);

  it('enrols once, without the right to approve, and comes back after the server does', async () => {
    const first = daemon();
    await first.prints(/Attached/);
    await server.restart();
    await first.prints(/Attached[^]*Attached/);
    await daemon().prints(/Attached/);
    expect(await first.ended()).toMatchObject({
      code: 78,
      stderr: expect.stringMatching(/newer link/),
    });
    expect(await json(['devices'])).toMatchObject([
      {
        slug: 'laptop',
        scopes: [
          'artifact.read',
          'artifact.write',
          'workspace.read',
          'workspace.write',
          'sandbox.execute',
        ],
      },
    ]);
  });

  it('stays out once it is revoked, until it is told to enrol again', async () => {
    await daemon().prints(/Attached/);
    await json(['devices', 'revoke', 'laptop']);
    expect(await daemon().ended()).toMatchObject({
      code: 78,
      stderr: expect.stringMatching(/revoked.*--enroll-again/),
    });
    await daemon('--enroll-again').prints(/Attached/);

    const { id } = (await json(['devices'])).find(
      ({ name, status }) => name === 'laptop' && status === 'active',
    );
    await json(['devices', 'revoke', id]);
    expect(await daemon('--enroll-again').ended()).toMatchObject({
      code: 78,
      stderr: expect.stringMatching(/--enroll-again is ignored/),
    });
  });
});

it('logs in as one device, though answers are lost and the command is run again', async () => {
  const { code } = await json(['devices', 'enroll', 'unlucky']);
  let requests = 0;
  // It loses the first answer, and garbles the second.
  const relay = createServer((incoming, outgoing) => {
    const { method, headers, url } = incoming;
    const forward = request(server.url + url, { method, headers }, (answer) => {
      requests += 1;
      if (requests === 1) outgoing.destroy();
      else if (requests === 2) outgoing.end('garbled');
      else answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    });
    incoming.pipe(forward);
  });
  const link = `http://127.0.0.1:${await listen(relay)}/enroll#${code}`;
  const elsewhere = { THROUGHLINE_DATA_DIR: scratchFolder() };
  let attempt;
  for (let runs = 0; runs < 3 && requests < 3; runs += 1)
    attempt = await run(['login', link], elsewhere);
  expect(attempt.stdout).toMatch(/as the device unlucky \(/);
  expect(await json(['sessions'], elsewhere)).toEqual([]);
});

it('logs in with a link or a code, and then acts as that device', async () => {
  const elsewhere = { THROUGHLINE_DATA_DIR: scratchFolder() };
  const { url } = await json(['devices', 'enroll', 'desktop']);
  expect((await run(['login', url], elsewhere)).stdout).toMatch(/as the device desktop/);
  expect(await json(['sessions'], elsewhere)).toEqual([]);
  expect((await run(['keys'], elsewhere)).stderr).toMatch(/needs the admin role/);
  expect(await run(['login', url], elsewhere)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/already used/),
  });

  const { code } = await json(['devices', 'enroll', 'other', '--scopes', 'session.read']);
  await run(['login', code], { ...elsewhere, THROUGHLINE_URL: server.url });
  expect(await json(['devices', 'scopes', 'other'], elsewhere)).toMatchObject({
    scopes: ['session.read'],
  });
  await run(['logout'], elsewhere);
  expect((await run(['sessions'], elsewhere)).stderr).toMatch(/no token/);
});

describe('chat', () => {
  it('asks questions and approvals, and follows what another device decides', async () => {
    await (await owner.newDevice('laptop')).attach();
    const session = await owner.openSession();
    await owner.say(session, call('conversation.ask_user', { question: 'Which colour?' }));

    const chat = new Throughline(['chat', '--session', session.id], local);
    await chat.prints(/Which colour\?\nanswer> $/);
    for (const line of [
      'blue',
      call('device.laptop.save'),
      'maybe',
      'n too risky',
      call('device.laptop.exec'),
    ])
      chat.type(line);
    await chat.prints(
      /"answer":"blue"[^]*Answer y to approve[^]*too risky[^]*Approval needed: device.laptop.exec/,
    );
    const [{ id }] = await json(['approvals']);
    await json(['approvals', 'approve', id]);
    await chat.prints(/device.laptop.exec succeeded: {}\n> $/);
    const printed = async (...args) => (await run(['approvals', ...args], local)).stdout;
    expect(await printed('approve', id, '--reason', 'late')).toMatch(
      /already approved by the key "owner"\.\nThe agent gets only the reason of that first/,
    );
    expect(await printed('history')).toMatch(
      /exec .* approved, succeeded +the key "owner"\n.*save .* denied /,
    );
    expect(await printed('show', id)).toMatch(/approved, succeeded;.*\nDecided by the key "owner"/);
  });

  it('points out a device that attached later, and refreshes its tools', async () => {
    const chat = new Throughline(['chat'], local);
    await chat.prints(/> $/);
    await (await owner.newDevice('laptop')).attach();
    for (const line of ['/tools', '/refresh', call('device.laptop.look')]) chat.type(line);
    await chat.prints(
      /does not see all tools of laptop yet[^]*Tools: .*laptop.look[^]*look succeeded/,
    );
  });

  it('says that a device is asleep, takes a message meanwhile, and goes on after /skip', async () => {
    const sleeper = await owner.newDevice('sleeper');
    await (await sleeper.attach()).leave();
    await owner.presenceBecomes(sleeper, 'offline');
    // Piped lines wait for the run, so only a terminal can interrupt it.
    const terminal = spawnOnTerminal(['chat'], local);
    cleanUp.add(() => terminal.kill());
    let shown = '';
    terminal.stdout.on('data', (chunk) => (shown += chunk));
    for (const [prompt, answer] of [
      [/> /, '/skip'],
      [/Nothing is waiting for a device[^]*> /, call('device.sleeper.save')],
      [/its device is asleep[^]*Approve\?/, 'y'],
      [/\/skip goes on without it/, '/tools\n/skip'],
      [/sleeper.save unavailable \(tool.device_offline\)[^]*ask_user \(read\)/, '/quit'],
    ]) {
      await until(
        () => prompt.test(shown),
        () => shown,
      );
      terminal.stdin.write(`${answer}\n`);
    }
    expect(await once(terminal, 'exit')).toEqual([0, null]);
  });

  it('prints a reply as it streams, and goes on across a restart', async () => {
    const model = await FakeModel.start();
    const own = await Server.start({ env: model.env });
    const chat = new Throughline(['chat'], { THROUGHLINE_DATA_DIR: own.env.THROUGHLINE_DATA_DIR });
    chat.type('hello');
    (await model.next()).text('First attempt');
    await chat.prints(/First attempt$/);
    await own.restart();
    (await model.next()).text('Second ', 'attempt.').finish();
    await chat.prints(/First attempt \[broken off\]\nSecond attempt.\n> $/);
  });
});

it('keeps what others wrote from steering the terminal, in tables, chat and JSON', async () => {
  const hostile = 'a\u001b[2J\u009b\u202e\rb';
  await owner.newDevice(hostile);
  const session = await owner.openSession({ title: hostile });
  await owner.say(session, hostile);
  for (const args of [
    ['devices'],
    ['sessions'],
    ['sessions', 'show', session.id],
    ['chat', '--session', session.id],
    ['sessions', '--json'],
  ]) {
    expect((await run(args, local)).stdout).toMatch(/a\\u001b\[2J\\u009b\\u202e\\(r|u000d)b/);
  }
  expect(await json(['sessions'])).toMatchObject([{ title: hostile }]);
});

it('creates and revokes keys, and recovers from a lost token', async () => {
  useServerFolder();
  const { id, token } = await json(['keys', 'create', 'audit', '--roles', 'auditor']);
  await json(['keys', 'revoke', id]);
  expect((await run(['keys'], { ...local, THROUGHLINE_TOKEN: token })).stderr).toMatch(/revoked/);

  rmSync(path.join(local.THROUGHLINE_DATA_DIR, 'owner.token'));
  expect((await run(['keys'], local)).code).toBe(1);
  await json(['keys', 'recover']);
  expect((await run(['keys'], local)).stdout).toMatch(
    /^ID +NAME[^]*audit +auditor +revoked[^]*recovered owner/,
  );
});

it('says in one line that the server is not there', async () => {
  const THROUGHLINE_URL = `http://127.0.0.1:${await freePort()}`;
  expect(await run(['sessions'], { ...local, THROUGHLINE_URL })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^throughline: Cannot reach the server at .*ECONNREFUSED.*\n$/),
  });
});
