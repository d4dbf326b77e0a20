import { readFileSync } from 'node:fs';
import path from 'node:path';
import { stringify } from 'yaml';
import { Daemon } from '../support/daemon';
import { pdfWith, photo } from '../support/documents';
import { FakeModel, SERVICES } from '../support/fake-model';
import { openWith, settingsFor, upload } from '../support/models/deployment';
import { THOUGHT } from '../support/models/exchange';
import { run } from '../support/processes';
import { scratchFile, scratchFolder } from '../support/scratch';
import { QUIET, Server } from '../support/server';

const NAMES = Object.keys(SERVICES).filter((name) => name !== 'hidden-ollama');

/** Providers that lead to one service at first, and to another on the second node. */
const MOVES = [
  // Like the history of a model that never had any state, which each service takes in its own way.
  ...NAMES.map((to) => ({ provider: `plain-to-${to}`, from: 'hidden-ollama', to })),
  // The state of each API is kept from another API, and that of a service from another of its API.
  ...[
    ['openai', 'anthropic'],
    ['anthropic', 'google'],
    ['google', 'compatible'],
    ['ollama', 'openai'],
    ['compatible', 'deepseek'],
  ].map(([from, to]) => ({ provider: `other-to-${to}`, from, to })),
];
const STAYS = NAMES.map((name) => ({ provider: name, from: name, to: name }));

const REPORT = 'Sales rose in Zurich.';

let model, server, owner, phone, daemon;
const waiting = new Map();

beforeAll(async () => {
  model = await FakeModel.start();
  const settingsAt = (when) =>
    settingsFor(
      model,
      Object.fromEntries([...STAYS, ...MOVES].map((it) => [it.provider, it[when]])),
    );
  const { env, providers } = settingsAt('from');
  const first = await Server.start({ env, config: { providers } });
  owner = first.root;
  const laptop = await owner.newDevice('laptop');
  daemon = await Daemon.start(laptop);
  phone = await owner.newDevice('phone');

  const files = [
    await upload(owner, 'photo.jpg', await photo({ width: 2000, height: 200 })),
    await upload(owner, 'report.pdf', pdfWith(REPORT)),
  ];
  for (const { provider, from, to } of [...STAYS, ...MOVES]) {
    const session = await openWith(first, owner, `${provider}/big`, { onDeviceOffline: 'wait' });
    const { runId } = await owner.expect(202, 'POST', `/v1/sessions/${session.id}/messages`, {
      content: 'Summarise these on my laptop.',
      attachments: from === to ? files.map(({ id }) => id) : [],
    });
    const asked = await model.next();
    const content = from === to ? asked.beside.attachments[1].text : REPORT;
    const summary = { path: `${provider}.txt`, content };
    asked.hasThought = provider.startsWith('plain');
    (asked.hasThought ? asked : asked.think()).text('On it.').call('write_file', summary).finish();
    waiting.set(provider, {
      session,
      asked,
      run: await owner.runBecomes(runId, 'WAITING_FOR_APPROVAL'),
    });
  }

  await first.process.stop('SIGKILL');
  const config = stringify({ providers: settingsAt('to').providers, limits: QUIET });
  server = await Server.start({
    env: { ...first.env, THROUGHLINE_CONFIG: scratchFile('config.yaml', config) },
  });
});

/** Approves the write from the phone, and answers the request that follows it. */
async function approve(provider) {
  const { run: paused } = waiting.get(provider);
  await phone.approve(paused);
  const exchange = await model.next();
  exchange.text('It is written.').finish();
  expect(await owner.finished(paused.id)).toMatchObject({
    status: 'COMPLETED',
    calls: [{ outcome: 'succeeded' }],
  });
  expect(readFileSync(path.join(daemon.folder, `${provider}.txt`), 'utf8')).toContain(REPORT);
  return exchange;
}

it.each(NAMES)(
  '%s summarises a photo and a PDF onto the laptop, across an approval and a crash',
  async (name) => {
    const { asked } = waiting.get(name);
    expect(asked.beside.attachments).toMatchObject([
      { name: 'photo.jpg' },
      { extractedFrom: 'PDF' },
    ]);
    const exchange = await approve(name);
    expect(exchange.thoughts).toEqual([THOUGHT]);
    expect(exchange.images).toEqual([asked.images[0]]);
    expect(exchange.results).toMatchObject([{ outcome: 'succeeded' }]);
    expect(model.refusals).toEqual([]);
  },
);

it.each(MOVES)(
  '$to goes on where $from stopped, and gets none of its state',
  async ({ provider }) => {
    const exchange = await approve(provider);
    expect(JSON.stringify(exchange.body)).toContain('succeeded');
    expect(exchange.thoughts).toEqual([]);
    expect(model.refusals.splice(0).length).toBeLessThanOrEqual(1);

    const runId = await owner.submit(waiting.get(provider).session, 'List the folder.');
    (await model.next()).think().call('list_dir', { path: '.' }).finish();
    const last = await model.next();
    expect(last.thoughts).toContain(THOUGHT);
    last.text('Listed.').finish();
    expect((await owner.finished(runId)).status).toBe('COMPLETED');
    expect(model.refusals).toEqual([]);
  },
);

it('exports a log that verifies, and erases the reasoning with its session', async () => {
  const env = { THROUGHLINE_URL: server.url, THROUGHLINE_TOKEN: owner.token };
  const exported = async () => {
    const file = path.join(scratchFolder(), 'export.jsonl');
    expect(await run(['audit', 'export', file], env)).toMatchObject({ code: 0 });
    expect(await run(['audit', 'verify', file], env)).toMatchObject({ code: 0 });
    return readFileSync(file, 'utf8');
  };
  expect(await exported()).toContain('A private thought');
  for (const { session } of waiting.values())
    await owner.expect(204, 'DELETE', `/v1/sessions/${session.id}`);
  expect(await exported()).not.toMatch(/private thought|run\.reasoned/);
});
