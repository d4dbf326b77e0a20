import { copyLog } from '#libs/eventing';
import { call, problem } from '../support/api';
import { TOOLS, silence } from '../support/fake-device';
import { FakeModel } from '../support/fake-model';
import { createDatabase } from '../support/postgres';
import { Throughline, run } from '../support/processes';
import { scratchFolder } from '../support/scratch';
import { Server } from '../support/server';
import { newChosenLog, newEventStoreDbLog, openLog } from '../support/stores';
import { range } from '../support/until';

describe('two gateways and a worker', () => {
  let model, gateways, worker, firstEvents;
  beforeAll(async () => {
    model = await FakeModel.start();
    const env = {
      ...model.env,
      DATABASE_URL: await createDatabase({ migrated: false }),
      EVENTSTORE_URL: undefined,
      THROUGHLINE_DATA_DIR: scratchFolder(),
      ...(await newChosenLog()),
    };
    [worker, ...gateways] = await Promise.all(
      ['worker', 'gateway', 'gateway'].map((role) => Server.start({ role, env })),
    );
    firstEvents = await gateways[0].root.all('/v1/audit/events');
  });
  afterAll(() => Promise.all([worker, ...gateways].map((node) => node.process.stop())));

  it('migrate and found once when they start together on an empty database', async () => {
    const names = (await worker.query('select name from throughline.migrations')).map(
      ({ name }) => name,
    );
    expect(names).toEqual([...new Set(names)]);
    expect(firstEvents.map(({ type }) => type).sort()).toEqual([
      'agent.published',
      'agent.published',
      'deployment.founded',
      'policy.adopted',
      'principal.created',
      'principal.key_issued',
    ]);
  });

  it('refuse a revoked device on one gateway in the very next request after the other acknowledged it', async () => {
    const [here, there] = gateways;
    const owner = await here.newOwner();
    for (const n of range(10)) {
      const phone = (await owner.newDevice(`phone ${n}`)).at(there);
      expect((await phone.get('/v1/me')).status).toBe(200);
      await owner.revoke(phone);
      expect(await phone.get('/v1/me')).toMatchObject(problem(401, 'unauthenticated'));
    }
  });

  it('pin on one gateway the very tools that the other has just acknowledged', async () => {
    const owner = await gateways[0].newOwner();
    const lenders = async () => {
      const { tools } = await owner.at(gateways[1]).openSession();
      return [...new Set(tools.flatMap(({ deviceId }) => deviceId ?? []))];
    };
    for (const n of range(4)) {
      const laptop = await owner.newDevice(`laptop ${n}`);
      expect(await lenders()).toEqual([]);
      await laptop.attach();
      expect(await lenders()).toEqual([laptop.id]);
      await owner.revoke(laptop);
      expect(await lenders()).toEqual([]);
    }
  });

  it('end on one gateway the link and stream of a device that was revoked on the other', async () => {
    const owner = await gateways[0].newOwner();
    const laptop = await owner.newDevice('laptop');
    const older = await laptop.attach();
    const link = await laptop.at(gateways[1]).attach();
    expect((await older.closes()).code).toBe(4409);
    const reader = await laptop.at(gateways[1]).follow(await owner.openSession());
    await owner.revoke(laptop);
    expect((await link.closes()).code).toBe(4403);
    await reader.ends();
  });

  it("carry drafts from a worker's model and from one gateway's link to the other's stream", async () => {
    const owner = await gateways[0].newOwner();
    const link = await (await owner.newDevice('laptop')).attach(TOOLS, silence);
    const session = await owner.openSession();
    const reader = await owner.at(gateways[1]).follow(session);
    await reader.sees('session.opened');
    const runId = await owner.submit(session, 'hello');
    const completion = (await model.next()).text('Look', 'ing');
    expect(await reader.sees('message.delta')).toMatchObject({
      offset: 0,
      text: expect.stringMatching(/^Look/),
    });
    completion.call('look', {}).finish();
    link.send({ type: 'progress', callId: (await link.gets('call')).callId, text: 'half' });
    expect(await reader.sees('tool.progress')).toMatchObject({ text: 'half' });
    await owner.at(gateways[1]).expect(202, 'POST', `/v1/runs/${runId}/cancel`);
    await link.gets('cancel');
  });

  it('serve the API only on the gateways', async () => {
    expect(await worker.root.get('/v1/me')).toMatchObject(problem(404, 'not_found'));
  });
});

it('leaves runs to workers, which need no port', async () => {
  const gateway = await Server.start({ role: 'gateway' });
  const runId = await gateway.root.submit(
    await gateway.root.openSession(),
    call('conversation.ask_user'),
  );
  await gateway.ready();
  expect((await gateway.root.read(`/v1/runs/${runId}`)).status).toBe('QUEUED');
  const workers = range(2).map(
    () =>
      new Throughline(['serve', '--role', 'worker'], {
        ...gateway.env,
        THROUGHLINE_PORT: undefined,
      }),
  );
  for (const worker of workers) await worker.prints(/running as a worker\n/);
  expect((await gateway.root.finished(runId)).status).toBe('COMPLETED');
});

describe('a node on another log than the read models', () => {
  let server, elsewhere;
  beforeEach(async () => {
    server = await Server.start();
    elsewhere = { ...server.env, THROUGHLINE_PORT: '0', ...(await newEventStoreDbLog()) };
  });
  const copy = async () =>
    copyLog(await openLog(server.env), await openLog(elsewhere), () => undefined);
  const refusal = (line) => ({ code: 1, stderr: expect.stringMatching(line) });

  it('refuses to start, and does not rebuild them from an empty log or without the deployment key', async () => {
    expect(await run(['serve'], elsewhere)).toMatchObject(
      refusal(
        /^throughline: The read models .* were built from another log.*--rebuild-read-models.\n$/,
      ),
    );

    const checkpoints = () =>
      server.query('select * from throughline.checkpoints order by projection');
    const before = await checkpoints();
    const rebuild = (env = {}) => run(['serve', '--rebuild-read-models'], { ...elsewhere, ...env });
    expect(await rebuild()).toMatchObject(refusal(/The log is empty/));
    await copy();
    expect(await rebuild({ THROUGHLINE_SECRET: 'x'.repeat(32) })).toMatchObject(
      refusal(/another deployment key/),
    );
    expect(await checkpoints()).toEqual(before);
  });

  it('stops if it was left running when the deployment moved', async () => {
    await copy();
    await new Throughline(['serve', '--rebuild-read-models'], elsewhere).prints(/is running/);
    expect(await server.process.ended()).toMatchObject(
      refusal(/built from another log.*This node has stopped.\n$/),
    );
  });
});
