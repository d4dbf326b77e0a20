// Holds the OpenAPI document to the server: what it says of each operation, and its examples.
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { createParser } from 'eventsource-parser';
import { PUSH_URL } from '../../apps/gateway/src/examples/devices';
import { IDS } from '../../apps/gateway/src/examples/ids';
import { Api, problem } from '../support/api';
import { Deployment } from '../support/channels/deployment';
import { TelegramService } from '../support/channels/telegram';
import { ExampleWorld } from '../support/example-world';
import { assertFits, assertFramesDocumented, assertListed, openApi } from '../support/openapi';
import { Throughline } from '../support/processes';
import { Receiver } from '../support/receiver';
import { scratchFolder } from '../support/scratch';
import { differencesInShape } from '../support/shapes';

let stage, server, api, operations;
beforeAll(async () => {
  const chat = await TelegramService.start();
  const secret = randomBytes(32).toString('hex');
  const deployment = await Deployment.start(
    { telegram: chat },
    {},
    {
      config: { push: { allowPrivateHosts: ['127.0.0.1'] } },
      env: { THROUGHLINE_SECRET: secret },
    },
  );
  ({ server } = deployment);
  await server.root.publish('notes', { engine: 'worker' });
  const key = { name: 'notes', roles: ['worker'] };
  const { token } = await server.root.expect(201, 'POST', '/v1/keys', key);
  stage = {
    deployment,
    chat,
    worker: new Api(server.url, token),
    pushUrl: `${(await Receiver.start()).url}/topic`,
    secret,
  };
  api = await openApi(server.url);
  ({ operations } = api);
});

const successOf = ({ responses }) => Object.entries(responses).find(([status]) => status < '300');
const firstOf = (content) => Object.entries(content ?? {})[0] ?? [];

function framesIn(text) {
  const frames = [];
  const onEvent = ({ id, event, data }) => frames.push({ id, event, data: JSON.parse(data) });
  createParser({ onEvent }).feed(text);
  return frames;
}

it('gives every operation a description, its error codes and a whole example', () => {
  const lacks = operations.flatMap((operation) => {
    const { operationId, description, tags, parameters, requestBody } = operation;
    const [type, answer] = firstOf(successOf(operation)[1].content);
    const checks = {
      'a description in whole sentences': /^\S.{30,}\.$/s.test(description ?? ''),
      'a described tag': api.document.tags.some(({ name }) => name === tags[0]),
      'error codes': operation['x-errors'].length > 0,
      'an example of its answer':
        !type || (answer.example ?? answer.examples?.frame1) !== undefined,
      'a schema of its frames': type !== 'text/event-stream' || '$ref' in answer.schema,
      'an example of its body':
        !requestBody?.required || 'example' in firstOf(requestBody.content)[1],
      'an example of each parameter that it needs': parameters.every(
        (it) => !it.required || 'example' in it,
      ),
    };
    return Object.keys(checks).flatMap((what) => (checks[what] ? [] : `${operationId}: ${what}`));
  });
  expect(lacks).toEqual([]);
  expect(operations.length).toBeGreaterThan(95);
});

/** An example makes the things that it names. These make what else its answer shows. */
const PREPARATIONS = {
  claimStep: (world) => world.offerStep(),
  explainCall: (world) => world.laptop(),
  findCalls: (world) => world.run(),
  followSession: (world) => world.run(),
  getDelegationTerms: (world) => world.delegated(),
  getPush: (world) => world.withPush(),
  listApprovals: (world) => world.run(),
  listArtifacts: (world) => world.idOf('artifacts'),
  listDeliveries: async (world) => {
    const { id } = await world.withPush();
    await world.owner.expect(202, 'POST', `/v1/devices/${id}/push/test`);
    await world.hasItems(`/v1/devices/${id}/deliveries`);
  },
  listDevices: (world) => world.laptop(),
  listImpact: async (world) => (await world.laptop()).say({ id: await world.open() }, 'Hello'),
  listImpactCalls: (world) => world.run(),
  listMemories: (world) => world.idOf('memories'),
  listMessages: (world) => world.run(),
  listNotifications: (world) => world.run(),
  listOccurrences: async (world) => {
    const plan = { prompt: 'Hello', cron: '* * * * * *' };
    const id = await world.once('schedules', () => world.make('schedules', plan));
    await world.hasItems(`/v1/schedules/${id}/occurrences`);
    await world.owner.expect(200, 'POST', `/v1/schedules/${id}/pause`);
  },
  listPairings: (world) => world.idOf('pairings'),
  listRuns: (world) => world.run(),
  listSchedules: (world) => world.idOf('schedules'),
  listScopes: (world) => world.laptop(),
  listSessions: (world) => world.run(),
  listUsage: async (world) => {
    const step = { text: 'Done.', usage: { inputTokens: 1, outputTokens: 1 } };
    await stage.worker.expect(200, 'POST', `/v1/claims/${await world.idOf('claims')}/step`, step);
  },
  openSession: (world) => world.laptop(),
  previewKeyRevocation: (world) => world.laptop(),
  readLog: (world) => world.run(),
  replayLog: (world) => world.run(),
  replayStream: (world) => world.run(),
  searchMemories: (world) => world.idOf('memories'),
  testPush: (world) => world.withPush(),
};

async function exampleRequest({ operationId, path: pattern, parameters, requestBody }, world) {
  const given = (place) => parameters.filter((it) => it.in === place && 'example' in it);
  const filled = given('path').reduce((to, it) => to.replace(`{${it.name}}`, it.example), pattern);
  const query = new URLSearchParams(given('query').map(({ name, example }) => [name, example]));
  const [type, { example } = {}] = firstOf(requestBody?.content);
  const real = operationId === 'recoverAccess' ? world.proofOfRecovery() : example;
  const body = type === 'application/json' ? JSON.stringify(real) : real;
  return {
    path: await world.realize(`${filled}?${query}`),
    headers: type && { 'content-type': type },
    body: body && (await world.realize(body.replace(PUSH_URL, stage.pushUrl))),
  };
}

/** Reads a stream until it has brought a frame like each of the example's, or ends. */
async function framesFrom(body, shown) {
  let text = '';
  for await (const chunk of body) {
    text += chunk;
    const frames = framesIn(text);
    if (frames.length >= shown.length && differencesInShape(shown, frames).length === 0) break;
  }
  return framesIn(text);
}

async function differencesOfExample(operation, world) {
  const { method, operationId } = operation;
  await PREPARATIONS[operationId]?.(world);
  const { path: target, headers, body } = await exampleRequest(operation, world);
  const { token } = await world.callerFor(operation);
  const response = await globalThis.ofWorker.request(server.url + target, {
    method,
    headers: { ...headers, ...(token && { authorization: `Bearer ${token}` }) },
    body,
    bodyTimeout: 10_000,
  });
  const [status, { content }] = successOf(operation);
  if (String(response.statusCode) !== status) return [await response.body.text()];

  const [type, { schema, example, examples } = {}] = firstOf(content);
  if (type === 'application/json') {
    assertFits(api, schema, example, `The example of ${operationId}`);
    return differencesInShape(example, await response.body.json());
  }
  if (type !== 'text/event-stream')
    return differencesInShape(example, (await response.body.text()) || undefined);
  if (operationId === 'followChanges') await world.owner.openSession();
  const shown = Object.values(examples).map(({ value }) => value);
  const frames = await framesFrom(response.body, shown);
  await assertFramesDocumented(server.url, method, target, [...shown, ...frames]);
  for (const frame of [...shown, ...frames])
    assertFits(api, schema, frame, `A frame of ${operationId}`);
  return differencesInShape(shown, frames);
}

it('answers every example request as its example says', async () => {
  const newWorld = async () => new ExampleWorld(stage, await server.newOwner());
  // Reads share one world, and each write may spoil its own.
  const shared = await newWorld();
  const differences = [];
  for (const operation of operations) {
    const isRead = operation.method === 'GET' && operation.operationId !== 'listOccurrences';
    const found = await differencesOfExample(operation, isRead ? shared : await newWorld());
    differences.push(...found.map((it) => `${operation.operationId}: ${it}`));
  }
  expect(differences).toEqual([]);
}, 240_000);

it('would notice an example that has a field too many, too few or of another type', () => {
  const real = { items: [{ id: IDS.runs, calls: 1, failure: null }] };
  expect(differencesInShape({ items: [{ id: 1, title: null, failure: {} }] }, real)).toEqual([
    'answer.items[].id is string, but number in the example',
    'answer.items[].title is undefined, but object in the example',
    'answer.items[].calls is number, but undefined in the example',
  ]);
});

it('leads from a token to an approved call, with the commands of its introduction', async () => {
  const { description } = api.document.info;
  const [{ token }, cwd] = [await server.newOwner(), scratchFolder()];
  const [, lending] = /`throughline (device --.+?)`/.exec(description);
  const env = { THROUGHLINE_URL: server.url, THROUGHLINE_TOKEN: token };
  await new Throughline(lending.split(' '), env, { cwd }).prints(/^Attached/m);

  const commands = [...description.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block);
  const { stdout } = await promisify(execFile)('sh', ['-ec', commands.join('')], {
    env: { PATH: process.env.PATH, URL: server.url, TOKEN: token },
  });
  expect(stdout.split('\n').slice(1, 5)).toEqual([
    '{"tool":"device.laptop.write_file","arguments":{"path":"hello.txt","content":"Hello"}}',
    'approved',
    '{"status":"COMPLETED","outcome":"succeeded"}',
    'event: session.opened',
  ]);
  expect(stdout).toMatch(/event: run.completed\n$/);
  expect(readFileSync(path.join(cwd, 'shared/hello.txt'), 'utf8')).toBe('Hello');
});

it('refuses an unknown query parameter on every route, and names the valid ones', async () => {
  const world = new ExampleWorld(stage, await server.newOwner());
  for (const operation of operations) {
    const { method, path: pattern, parameters } = operation;
    const valid = parameters.filter((it) => it.in === 'query').map(({ name }) => name);
    const isList = firstOf(operation.responses[200]?.content)[1]?.example?.nextCursor === null;
    if (isList && valid.length === 0) valid.push('limit', 'cursor');
    const caller = await world.callerFor(operation);
    const answer = await caller.request(method, `${pattern}?sesionId=1&constructor`);
    expect([pattern, answer]).toMatchObject([
      pattern,
      problem(400, 'invalid_request', /^Unknown query parameter "sesionId", "constructor"\./),
    ]);
    const [, named] = /are (.*)\.$/.exec(answer.body.detail) ?? [];
    expect(named?.split(', ').sort() ?? []).toEqual(valid.sort());
  }
  expect((await fetch(`${server.url}/docs?from=a-link`)).status).toBe(200);
});

it('would notice a code that an operation does not list', () => {
  const submission = operations.find(({ operationId }) => operationId === 'submitMessage');
  assertListed(submission, 409, 'active_run_exists');
  expect(() => assertListed(submission, 409, 'stale_claim')).toThrow(/does not list/);
});

it('lets a stream bring an item of a later release, but not a known one that is malformed', () => {
  const frame = { $ref: '#/components/schemas/SessionFrame' };
  assertFits(api, frame, { data: { type: 'run.rated', stars: 4 } }, 'A frame');
  const draft = { type: 'tool.progress', runId: 'r', callId: 'c', text: 'half' };
  assertFits(api, frame, { data: { ...draft, share: 0.5 } }, 'A frame');
  expect(() => assertFits(api, frame, { data: { ...draft, text: 1 } }, 'A frame')).toThrow();
});
