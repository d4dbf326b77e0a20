import { execFile } from 'node:child_process';
import { createServer, request } from 'node:http';
import path from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { Client, Narration } from '#libs/client';
import { call } from '../support/api';
import { itInBrowser, openBrowser } from '../support/browser';
import { cleanUp } from '../support/cleanup';
import { LinkTap } from '../support/link-tap';
import { examplesIn, inUsersProject } from '../support/manual';
import { assertEventsDocumented } from '../support/openapi';
import { listen } from '../support/ports';
import { ROOT, Throughline } from '../support/processes';
import { isExpected } from '../support/programs';
import { Server } from '../support/server';
import { range, until } from '../support/until';

const node = (...args) => promisify(execFile)(process.execPath, args, { cwd: ROOT });

let server, owner, site, strangeSite, bundle, browser;
beforeAll(async () => {
  const serveBundle = (_, response) =>
    response.setHeader('content-type', 'text/html').end(`<script>${bundle}</script>`);
  [site, strangeSite] = await Promise.all(
    range(2).map(async () => `http://127.0.0.1:${await listen(createServer(serveBundle))}`),
  );
  server = await Server.start({ env: { THROUGHLINE_CORS_ORIGINS: site } });
  if (isExpected('chromium')) [browser] = await Promise.all([openBrowser(), bundleClient()]);
});
beforeEach(async () => (owner = await server.newOwner()));

it("has the types of the server's OpenAPI document", async () => {
  expect((await node('scripts/client-types.mjs', '--check', server.url)).stderr).toBe('');
});

it("type-checks in a user's project, and fits the AI SDK", async () => {
  const file = inUsersProject(
    'use.mts',
    `import type { ChatTransport as Expected, UIMessage } from 'ai';
    import { ChatTransport, Client, type Schemas } from 'throughline/client';
    const client = new Client('http://127.0.0.1:4180');
    export const transport: Expected<UIMessage> = new ChatTransport(client);
    export const messages: UIMessage[] = await new ChatTransport(client).history('chat');
    export const status: 'active' | 'revoked' = (await client.request('get', '/v1/devices/{id}', { id: 'd' })).status;
    // @ts-expect-error: no such mode
    await client.openSession({ mode: 'yolo' });
    // @ts-expect-error: no such route
    await client.request('put', '/v1/me');
    for await (const item of client.followSession('s')) {
      if (item.type === 'approval.requested') item.data.expiresAt satisfies string;
      // @ts-expect-error: no such field
      if (item.type === 'run.completed') item.data.callId;
      // Programs for release 0.1 cast the data.
      if (item.type === 'message.added') item.data as { role: string; content: string };
      item.data as { runId?: string };
      if ('revision' in item) item satisfies Schemas['Envelope'];
    }
    for await (const event of client.readLog()) {
      // @ts-expect-error: version 1 has no cascade
      if (event.type === 'device.revoked') event.data.cascade;
      if (event.type === 'device.revoked' && event.schemaVersion === 2) event.data.cascade;
    }`,
  );
  const flags = [
    '--noEmit',
    '--strict',
    '--skipLibCheck',
    '--module',
    'nodenext',
    '--target',
    'es2023',
    '--types',
    'node',
  ];
  const checked = await node(
    path.join(ROOT, 'node_modules/typescript/bin/tsc'),
    ...flags,
    file,
  ).catch((error) => error);
  expect(checked.stdout).toBe('');
});

it('repeats a request whose answer was lost, and its stream, with no effect twice', async () => {
  let requests = 0;
  // Of every three requests, it loses the answer to one and cuts another short.
  const flaky = createServer((incoming, outgoing) => {
    const { method, headers, url } = incoming;
    const fate = requests++ % 3;
    const forward = request(server.url + url, { method, headers }, (answer) => {
      outgoing.on('close', () => answer.destroy());
      if (fate === 0) return outgoing.destroy();
      outgoing.writeHead(answer.statusCode, answer.headers);
      answer.on('data', (bytes) =>
        fate === 1
          ? outgoing.write(bytes.subarray(0, -9), () => outgoing.destroy())
          : outgoing.write(bytes),
      );
      if (fate === 2) answer.on('end', () => outgoing.end());
    });
    incoming.pipe(forward.on('error', () => outgoing.destroy()));
  });
  const client = new Client(`http://127.0.0.1:${await listen(flaky)}`, owner.token);

  const session = await client.openSession();
  await client.submitMessage(session.id, 'hello');
  const events = [];
  for await (const event of client.followSession(session.id))
    if (events.push(event) && event.type === 'run.completed') break;
  expect(events).toEqual(await server.root.stream(`session-${session.id}`));
  expect(await owner.all('/v1/sessions')).toHaveLength(1);
  expect(await owner.all(`/v1/sessions/${session.id}/messages`)).toHaveLength(2);
  expect(requests).toBe(9);
});

it("runs the manual's device and its conversation", async () => {
  const [conversation, device] = examplesIn('reference/client.md', 'js').map((code) =>
    inUsersProject('example.mjs', code),
  );
  const clock = await owner.newDevice('clock');
  const env = {
    THROUGHLINE_URL: server.url,
    THROUGHLINE_TOKEN: owner.token,
    DEVICE_TOKEN: clock.token,
  };
  const lending = new Throughline([], env, { script: device });
  await owner.presenceBecomes(clock, 'online');
  expect((await new Throughline([], env, { script: conversation }).ended()).stdout).toMatch(
    /device.clock.time \(read\)/,
  );
  expect(
    (await owner.say(await owner.openSession(), call('device.clock.time'))).calls[0].output,
  ).toMatch(/^\d{4}-/);
  await owner.revoke(clock);
  expect((await lending.ended()).stderr).toMatch(/revoked/);
});

/** The tests share one browser, and each has a profile of its own. */
async function newPage() {
  const page = await browser.newPage();
  cleanUp.add(() => page.close());
  return page;
}

async function bundleClient() {
  const entry = inUsersProject(
    'page.js',
    "import * as all from 'throughline/client'; globalThis.throughline = all;",
  );
  bundle = (await build({ entryPoints: [entry], bundle: true, write: false, minify: true }))
    .outputFiles[0].text;
}

itInBrowser(
  'converses and lends a tool from a page of an allowed origin, and of no other',
  async () => {
    const { token } = await owner.newDevice('page');
    const converse = async ([url, token, message]) => {
      const { Client, Narration, serveDevice } = globalThis.throughline;
      const client = new Client(url, token, { retryForMs: 0 });
      await client.me();
      const tool = { name: 'where', effect: 'write', run: () => globalThis.location.origin };
      await new Promise((onAttached) => serveDevice(client, [tool], { onAttached }));
      const { id } = await client.openSession();
      const narration = new Narration((await client.submitMessage(id, message)).runId);
      for await (const item of client.followSession(id)) {
        for (const beat of narration.tell(item)) {
          if (beat.is === 'waiting') await client.resolveApproval(beat.askId, 'approve');
          if (beat.is === 'text grows') return beat.text;
        }
      }
    };
    const page = await newPage();
    const input = [server.url, token, call('device.page.where')];
    await page.goto(strangeSite);
    await expect(page.evaluate(converse, input)).rejects.toThrow(/Cannot reach the server/);
    await page.goto(site);
    expect(await page.evaluate(converse, input)).toBe(`device.page.where succeeded: ${site}`);
  },
);

itInBrowser('runs a write once in a page, whatever becomes of its journal', async () => {
  const [device, tap] = [await owner.newDevice('tab'), await LinkTap.to(server)];
  const page = await newPage();
  const devtools = await page.context().newCDPSession(page);
  let runs = 0;
  await page.exposeFunction('save', () => (runs += 1));
  const attach = () =>
    page.evaluate(
      ([url, token]) => {
        const { Client, serveDevice } = globalThis.throughline;
        const tool = { name: 'save', effect: 'write', run: () => globalThis.save() };
        return new Promise((onAttached) =>
          serveDevice(new Client(url, token), [tool], { onAttached: () => onAttached() }),
        );
      },
      [tap.url, device.token],
    );
  /** The page is reloaded after a frame of this type was lost. */
  const outcomeAfter = async (lostType, meanwhile = async (_) => undefined) => {
    tap.swallows = ({ type }) => type === lostType;
    const session = await owner.openSession({ mode: 'bypass' });
    const runId = await owner.submit(session, call('device.tab.save'));
    const lost = await until(() => tap.swallowed.pop());
    tap.swallows = () => false;
    await page.reload();
    await meanwhile(lost);
    await attach();
    const [{ outcome, output }] = (await owner.finished(runId)).calls;
    return { outcome, output, runs };
  };
  const clear = () =>
    devtools.send('Storage.clearDataForOrigin', { origin: site, storageTypes: 'all' });
  const answerAsFirstRelease = ({ callId, deadline }) => {
    const result = { type: 'result', callId, ok: true, output: 'kept' };
    const entry = JSON.stringify({ version: 1, callId, deadline, result, acknowledged: false });
    return page.evaluate(
      (item) => globalThis.localStorage.setItem(...item),
      [`throughline.journal.${callId}`, entry],
    );
  };

  await page.goto(site);
  await attach();
  expect(await outcomeAfter('result')).toEqual({ outcome: 'succeeded', output: 1, runs: 1 });
  expect(await outcomeAfter('result', clear)).toMatchObject({ outcome: 'uncertain', runs: 2 });
  expect(await outcomeAfter('call')).toEqual({ outcome: 'succeeded', output: 3, runs: 3 });
  expect(await outcomeAfter('call', answerAsFirstRelease)).toMatchObject({
    output: 'kept',
    runs: 3,
  });
  expect(await page.evaluate('localStorage.length')).toBe(0);
});

it('describes the data of each event, so that a wrong field is noticed', async () => {
  const session = await owner.openSession();
  const [opened] = await server.root.stream(`session-${session.id}`);
  const wrong = { ...opened, data: { ...opened.data, mode: 7 } };
  await expect(assertEventsDocumented(server.url, [wrong])).rejects.toThrow(/SessionOpenedEvent/);
});

it('passes on an event of a type that it does not know, and a narration ignores it', async () => {
  const events = [
    { revision: 0, type: 'run.invented', data: { runId: 'r', callId: 'c' } },
    { revision: 1, type: 'run.completed', data: { runId: 'r', steps: 1 } },
  ];
  const frames = events.map(
    (event) => `id: ${event.revision}\nevent: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`,
  );
  const laterServer = createServer((_, response) =>
    response.setHeader('content-type', 'text/event-stream').end(frames.join('')),
  );
  const client = new Client(`http://127.0.0.1:${await listen(laterServer)}`);
  const items = [];
  for await (const item of client.followSession('s', { until: 1, children: true }))
    items.push(item);
  expect(items).toEqual(events);
  const narration = new Narration('r');
  expect(items.flatMap((item) => narration.tell(item))).toEqual([{ is: 'completed' }]);
});
