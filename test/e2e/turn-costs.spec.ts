// These tests count what a turn costs the database. Polling can only add to a turn's count, and does
// so by chance, so each takes the cheapest of several turns.
import { chain, collect } from '#libs/eventing';
import { call } from '../support/api';
import { FakeModel } from '../support/fake-model';
import { createDatabase } from '../support/postgres';
import { Server } from '../support/server';
import { StatementTap } from '../support/statement-tap';
import { openLog } from '../support/stores';
import { range, until } from '../support/until';

const TURNS = 8;
const isAppend = ({ text }) => text.includes('append_events');
const isRead = ({ text }) => /read_tails|throughline\.events/.test(text);
const isForTheLog = (it) => isAppend(it) || isRead(it) || /snapshots|watches/.test(it.text);

let tap, model, server, databaseUrl;
beforeAll(async () => {
  [model, databaseUrl] = [await FakeModel.start(), await createDatabase()];
  tap = await StatementTap.to(databaseUrl);
  const models = { 'compatible/test/model': { contextTokens: 1_000_000 } };
  const env = { ...model.env, DATABASE_URL: tap.url, EVENTSTORE_URL: undefined };
  server = await Server.start({ env, config: { models } });
});

/** Returns a function that takes one approved turn, and only listens for what it needs. */
async function conversation(owner) {
  const session = await owner.openSession({ agent: 'direct' });
  const reader = await owner.follow(session);
  let n = 0;
  return async () => {
    n += 1;
    await owner.submit(session, call('device.laptop.save'));
    await owner.resolve((await reader.sees('approval.requested', n)).data.approvalId, 'approve');
    await reader.sees('run.completed', n);
  };
}

async function statementsOfTurns(turn) {
  await turn();
  const turns = [];
  while (turns.length < TURNS) turns.push(await tap.during(turn));
  return turns;
}

const fewest = (turns, counts) => Math.min(...turns.map((it) => it.filter(counts).length));

/** Returns the most statements that any one of the projector's transactions had. */
function longestTransaction(statements) {
  const lengths = statements.map(({ text, connection }, n) => {
    const own = statements.slice(n).filter((it) => it.connection === connection);
    return text.startsWith('begin') ? own.findIndex((it) => it.text === 'commit') + 1 : 0;
  });
  return Math.max(...lengths);
}

it('takes five appends for an approved turn, and at most 35 statements with its projection', async () => {
  const owner = await server.newOwner();
  await (await owner.newDevice('laptop')).attach();
  const turn = await conversation(owner);
  let turns;
  const all = await tap.during(async () => {
    turns = await statementsOfTurns(turn);
    await owner.all('/v1/approvals');
  });

  expect(fewest(turns, isAppend)).toBe(5);
  expect(longestTransaction(all)).toBeGreaterThan(3);
  expect(fewest(turns, isForTheLog) + longestTransaction(all)).toBeLessThanOrEqual(35);
});

it('reads under 20 kB for a warm turn with a model, after 2,000 turns', async () => {
  model.answer = (exchange) => (exchange.text('Right.').finish(), true);
  const owner = await server.newOwner();
  const session = await owner.openSession();
  await owner.say(session, 'The first of many.');

  const store = await openLog({ DATABASE_URL: databaseUrl });
  const stream = `session-${session.id}`;
  const [opened, ...turn] = await collect(store.read(stream));
  const { runId } = turn[0].data;
  let tip = turn.at(-1);
  const page = range(1999).flatMap(() => {
    const laterId = runId.replace(`_${opened.revision + 1}_`, `_${tip.revision + 1}_`);
    const events = chain(stream, tip, JSON.parse(JSON.stringify(turn).replaceAll(runId, laterId)));
    tip = events.at(-1);
    return events;
  });
  await store.preparePage(page, () => false)();

  const reader = await owner.follow(session, tip.revision);
  let prompt;
  model.answer = (exchange) => (
    (prompt = exchange.body.messages),
    exchange.text('Yes.').finish(),
    true
  );
  const bytes = [];
  for (const n of range(4)) {
    const statements = await tap.during(async () => {
      await owner.submit(session, 'One more.');
      await reader.sees('run.completed', n + 1);
    });
    bytes.push(statements.filter(isRead).reduce((sum, it) => sum + it.bytes, 0));
    await server.ready();
  }
  expect(prompt.length).toBeGreaterThan(4000);
  expect(bytes[0]).toBeGreaterThan(1_000_000);
  expect(Math.min(...bytes)).toBeLessThan(20_000);
});

it('shares runs among three workers, and has only one try to claim each', async () => {
  const gateway = await server.peer('gateway');
  await Promise.all([server.peer('worker'), server.peer('worker')]);
  const owner = (await server.newOwner()).at(gateway);
  await (await owner.newDevice('laptop')).attach();
  const log = await openLog({ DATABASE_URL: databaseUrl });
  const start = await log.head();
  await until(async () => {
    await (
      await conversation(owner)
    )();
    const claims = (await collect(log.readAll(start))).filter(({ type }) => type === 'run.started');
    return new Set(claims.map(({ data }) => data.nodeId)).size === 3;
  });

  // A gateway cannot claim, so both claims take an append of their own. A lost race would add one.
  expect(fewest(await statementsOfTurns(await conversation(owner)), isAppend)).toBe(7);
});
