import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { sql } from '../support/postgres';
import { run } from '../support/processes';
import { scratchFile, scratchFolder } from '../support/scratch';
import { range, until } from '../support/until';
import { KINDS, check } from './storm/checker';
import { Cluster } from './storm/cluster';
import { Crowd } from './storm/crowd';
import { restoreMidRun } from './storm/restore';

const SEED = process.env.TEST_SEED ?? '1';
/** Every fault strikes once in a round. After the first, they strike in pairs, and relays for longer. */
const ROUNDS = Number(process.env.FAULT_ROUNDS ?? 1);
/** How many turns may begin during a fault, beside those that it interrupts. The long run has no limit. */
const SPARE_TURNS = process.env.FAULT_ROUNDS ? Infinity : 2;

function diceFor(name) {
  let rolls = 0;
  return (sides) =>
    createHash('sha256').update(`${SEED} ${name} ${rolls++}`).digest().readUInt32BE() % sides;
}

let cluster, evidence, exported, key;
const verifyProjections = () => run(['projections', 'verify'], cluster.env);
const verifyAudit = (file) => run(['audit', 'verify', file, '--key', key]);

async function storm(crowd) {
  const [roll, { faults }] = [diceFor('faults'), cluster];
  const kills = Object.keys(faults).filter((name) => name.startsWith('kill'));
  const troubles = Object.keys(faults).filter((name) => !kills.includes(name));
  for (const round of range(ROUNDS)) {
    const order = [...kills, ...troubles]
      .map((name) => [roll(1000), name])
      .sort(([a], [b]) => a - b);
    for (const [, name] of order) {
      await crowd.flows(SPARE_TURNS);
      const strike = (it) => faults[it](roll(4), 300 + roll(round === 0 ? 1200 : 9000));
      // A node that cannot reach its stores as it starts exits, so only a link is harmed beside a kill.
      const beside = round > 0 && kills.includes(name) ? [troubles.at(-1 - roll(2))] : [];
      await Promise.all([name, ...beside].map(strike));
    }
  }
  await crowd.flows();
}

beforeAll(
  async () => {
    cluster = await Cluster.start();
    const { gateways, daemons, root } = cluster;
    const crowd = new Crowd(gateways, root.token);
    crowd.start(daemons, diceFor);
    await storm(crowd);
    await crowd.leave();

    for (const gateway of gateways) await gateway.ready();
    const stormed = await root.all('/v1/audit/events');
    const lastOf = ({ stream }) => stormed.findLast((it) => it.stream === stream).hash;
    await until(() => crowd.followed.every((it) => it.hashes.includes(lastOf(it))));
    const forgotten = await restoreMidRun(cluster, crowd);
    const events = await root.all('/v1/audit/events');
    const marksOf = (daemon) =>
      daemon
        .read('effects')
        .trim()
        .split('\n')
        .filter((mark) => mark !== forgotten)
        .map((mark) => ({ mark, deviceId: daemon.device.id }));

    exported = path.join(scratchFolder(), 'log.jsonl');
    await run(['audit', 'export', exported], cluster.env);
    key = scratchFile('key.pem', (await root.read('/v1/audit/seals')).publicKey);
    evidence = {
      events,
      acknowledged: crowd.acknowledged,
      followed: crowd.followed,
      probes: crowd.probes,
      effects: [...daemons.flatMap(marksOf), ...crowd.effects],
      projections: await verifyProjections(),
      audit: await verifyAudit(exported),
    };
  },
  (ROUNDS + 1) * 300_000,
);

it('loses nothing and does nothing twice while nodes, daemons and PostgreSQL are killed, cut and frozen, and a backup is restored', () => {
  const tally = {};
  for (const { type, data } of evidence.events)
    if (type === 'tool.settled') tally[data.outcome] = (tally[data.outcome] ?? 0) + 1;
  const { events, acknowledged, effects } = evidence;
  process.stdout.write(
    `Seed ${SEED}: ${ROUNDS} × ${Object.keys(cluster.faults).length} faults, ${events.length} events, ${acknowledged.length} acknowledged writes, ${effects.length} effects, calls ${JSON.stringify(tally)}\n`,
  );
  expect(check(evidence)).toEqual({});
  expect(tally.succeeded).toBeGreaterThan(10);
  expect(evidence.probes.length).toBeGreaterThan(0);
});

describe('the checker finds a planted fault:', () => {
  const first = (type, fits = () => true) =>
    evidence.events.find((it) => it.type === type && fits(it.data));
  const without = (event) => ({ events: evidence.events.filter((it) => it !== event) });
  const twice = (event) => ({
    events: evidence.events.flatMap((it) => (it === event ? [it, it] : it)),
  });
  const ofFirstEffect = (type) => {
    const { callId } = first('tool.proposed', (it) =>
      JSON.stringify(it).includes(evidence.effects[0].mark),
    ).data;
    return first(type, (it) => it.callId === callId);
  };
  const revokedEarly = (deviceId) => ({
    events: [
      { ...ofFirstEffect('tool.proposed'), type: 'device.revoked', data: { deviceId } },
      ...evidence.events,
    ],
  });
  const claimedByAnother = (event) => {
    const claim = { ...event, type: 'run.claimed', data: { ...event.data, nodeId: 'another' } };
    return { events: evidence.events.flatMap((it) => (it === event ? [claim, it] : it)) };
  };
  const sentAt = (type) => {
    const { data, position } = ofFirstEffect(type);
    return { callId: data.callId, position };
  };
  const forReader = (change) => ({
    followed: evidence.followed.map((it) => ({ ...it, hashes: change(it.hashes) })),
  });

  const PLANTS = [
    ['lost write', () => without(first('message.added'))],
    ['write stored twice', () => twice(first('message.added'))],
    [
      'session that nobody was told of',
      () => ({ acknowledged: evidence.acknowledged.filter(([type]) => type !== 'session.opened') }),
    ],
    ['gap or repeat in a stream', () => without(first('run.started'))],
    ['gap or repeat in a stream', () => twice(first('run.started'))],
    ['gap or repeat for a reader', () => forReader((hashes) => hashes.toSpliced(3, 1))],
    ['gap or repeat for a reader', () => forReader((hashes) => hashes.toSpliced(3, 0, hashes[3]))],
    [
      'write by a worker that lost its run',
      () => claimedByAnother(ofFirstEffect('tool.dispatched')),
    ],
    ['effect twice', () => ({ effects: [...evidence.effects, evidence.effects[0]] })],
    ['effect without authorization', () => without(ofFirstEffect('approval.resolved'))],
    ['effect without authorization', () => without(ofFirstEffect('tool.authorized'))],
    [
      'effect without authorization',
      () => ({ effects: [{ mark: 'never asked for', deviceId: 'd' }] }),
    ],
    [
      'send or effect before its dispatch was stored',
      () => ({ effects: [{ ...evidence.effects[0], ...sentAt('approval.resolved') }] }),
    ],
    [
      'send or effect before its dispatch was stored',
      () => ({ sends: [sentAt('tool.authorized')] }),
    ],
    ['effect of a dispatch after a revocation', () => revokedEarly(evidence.effects[0].deviceId)],
    [
      'effect of a dispatch after a revocation',
      () =>
        revokedEarly(
          first('run.queued', ({ runId }) => runId === ofFirstEffect('tool.proposed').data.runId)
            .data.submitter.id,
        ),
    ],
    [
      'send after a revocation',
      () => ({ ...revokedEarly(evidence.effects[0].deviceId), sends: [sentAt('tool.dispatched')] }),
    ],
    ['success without an effect', () => ({ effects: [] })],
    ['lost approved call', () => without(ofFirstEffect('tool.settled'))],
    ['access that survives a revocation', () => ({ probes: [{ id: 'd', isAdmitted: true }] })],
    ['run neither ended once nor rightly waiting', () => without(first('run.completed'))],
    ['run neither ended once nor rightly waiting', () => twice(first('run.completed'))],
    [
      'projections differ from a rebuild',
      async () => {
        await sql(cluster.env.DATABASE_URL, `update throughline.sessions set mode = 'bypass'`);
        return { projections: await verifyProjections() };
      },
    ],
    [
      'audit does not verify',
      async () => {
        writeFileSync(
          exported,
          readFileSync(exported, 'utf8').replace('"decision":"approve"', '"decision":"deny"'),
        );
        return { audit: await verifyAudit(exported) };
      },
    ],
  ];

  it.each(PLANTS)('%s', async (kind, plant) => {
    expect(Object.keys(check({ ...evidence, ...(await plant()) }))).toContain(kind);
  });

  it('of every kind that it knows', () => {
    expect([...new Set(PLANTS.map(([kind]) => kind))]).toEqual(KINDS);
  });
});
