import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { call } from '../support/api';
import { listen } from '../support/ports';
import { sql } from '../support/postgres';
import { Server } from '../support/server';
import { range, until } from '../support/until';

const SAVE = call('device.laptop.save', { text: 'private words' });

async function metricsOf({ url, root }) {
  const response = await fetch(`${url}/metrics`, {
    headers: { authorization: `Bearer ${root.token}` },
  });
  expect(response.headers.get('content-type')).toMatch(/^text\/plain; version=0.0.4/);
  const samples = [...(await response.text()).matchAll(/^throughline_(\S+) (\S+)$/gm)];
  return Object.fromEntries(samples.map(([, name, value]) => [name, Number(value)]));
}

it('counts appends, streams, links and runs, and shows which projection lags', async () => {
  const server = await Server.start();
  const { root } = server;
  const link = await (await root.newDevice('laptop')).attach();
  const session = await root.openSession();
  const reader = await root.follow(session);
  await root.say(session, 'hello');
  await root.say(session, SAVE);
  await server.ready();
  const busy = await metricsOf(server);
  expect(busy).toMatchObject({
    open_streams: 1,
    open_links: 1,
    'runs{status="WAITING_FOR_APPROVAL"}': 1,
    'runs{status="RUNNING"}': 0,
    'runs_ended_total{status="COMPLETED"}': 1,
    'projection_lag_seconds{projection="sessions"}': 0,
  });

  await sql(
    server.env.DATABASE_URL,
    'alter table throughline.sessions add check (revision > 0)  not valid',
  );
  await root.openSession();
  expect((await root.get('/v1/sessions')).body.detail).toMatch(/sessions projection has stopped/);
  const stuck = await until(async () => {
    const metrics = await metricsOf(server);
    return metrics['projection_lag_seconds{projection="presence"}'] === 0 && metrics;
  });
  expect(stuck['projection_lag_seconds{projection="sessions"}']).toBeGreaterThan(0);
  expect(stuck.append_duration_seconds_count).toBe(busy.append_duration_seconds_count + 1);

  await Promise.all([link.leave(), reader.close()]);
  await until(async () => {
    const { open_streams, open_links } = await metricsOf(server);
    return open_streams + open_links === 0;
  });
});

it('traces a request on one node through its run and calls on another, and holds no text', async () => {
  const spans = [];
  const collector = createServer(async (request, response) => {
    const { resourceSpans } = await json(request);
    spans.push(
      ...resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap((scope) => scope.spans)),
    );
    response.end('{}');
  });
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${await listen(collector)}`,
    OTEL_BSP_SCHEDULE_DELAY: '50',
  };
  const gateway = await Server.start({ role: 'gateway', env });
  await gateway.peer('worker');
  const { root } = gateway;
  await (await root.newDevice('laptop')).attach();
  const { id } = await root.openSession();

  const [traceId, clientSpanId] = ['ab'.repeat(16), 'cd'.repeat(8)];
  const { body } = await root.post(
    `/v1/sessions/${id}/messages`,
    { content: SAVE },
    { traceparent: `00-${traceId}-${clientSpanId}-01` },
  );
  await root.approve(await root.runBecomes(body.runId, 'WAITING_FOR_APPROVAL'));

  const trace = () => spans.filter((span) => span.traceId === traceId);
  await until(() => trace().length >= 5);
  const nameOf = (spanId) =>
    spanId === clientSpanId ? 'client' : trace().find((span) => span.spanId === spanId).name;
  expect(
    Object.fromEntries(trace().map(({ name, parentSpanId }) => [name, nameOf(parentSpanId)])),
  ).toEqual({
    'POST /v1/sessions/:id/messages': 'client',
    run: 'POST /v1/sessions/:id/messages',
    call: 'run',
    approval: 'call',
    dispatch: 'call',
  });
  expect(trace().find(({ name }) => name === 'call').attributes).toContainEqual({
    key: 'throughline.tool',
    value: { stringValue: 'device.laptop.save' },
  });
  expect(JSON.stringify(spans)).not.toMatch(new RegExp(`private words|${root.token}`));
});

// These come last, because their server goes on indexing until the file ends.
describe('a node', () => {
  let server;
  beforeAll(async () => (server = await Server.start({ limits: { approvalTtlSeconds: 1 } })));

  it('stores no trace context while tracing is off', async () => {
    const owner = await server.newOwner();
    const { id } = await owner.openSession();
    await owner.post(
      `/v1/sessions/${id}/messages`,
      { content: 'hello' },
      { traceparent: `00-${'ab'.repeat(16)}-${'cd'.repeat(8)}-01` },
    );
    const queued = (await server.root.stream(`session-${id}`)).find(
      ({ type }) => type === 'run.queued',
    );
    expect(queued.data).not.toHaveProperty('traceparent');
  });

  it('expires an approval behind a stopped projection and a backlog of tasks that fail', async () => {
    const owner = await server.newOwner();
    await server.query(
      `alter table throughline.schedules add check (false) not valid;
       insert into throughline.approvals (id, status, expires_at)
       select 'malformed' || n, 'pending', '2000' from generate_series(1, 450) as n`,
    );
    await owner.expect(201, 'POST', '/v1/schedules', { prompt: 'hello', cron: '@daily' });
    expect((await owner.get('/v1/schedules')).body.detail).toMatch(/projection has stopped/);
    await (await owner.newDevice('laptop')).attach();
    await owner.finished(await owner.submit(await owner.openSession(), SAVE));
    expect(await owner.all('/v1/approvals')).toMatchObject([{ status: 'expired' }]);
    await server.query(`delete from throughline.approvals where id like 'malformed%'`);
    await server.ready();
  });

  it('leaves the other lists current while five Chinese documents of 1 MiB are indexed', async () => {
    const { root } = server;
    const text = range(349_000)
      .map((n) => String.fromCodePoint(0x4e00 + ((n * n) % 3001)))
      .join('');
    await Promise.all(
      range(5).map((n) => root.expect(201, 'POST', '/v1/memories', { title: `part${n}`, text })),
    );
    const passages = async () =>
      (await root.all('/v1/projections')).find(({ name }) => name === 'passages');
    const { id } = await root.openSession();
    expect(await root.all('/v1/sessions')).toMatchObject([{ id }]);
    expect(await root.all('/v1/memories')).toHaveLength(5);
    await server.ready();
    await until(
      async () => (await server.query('select from throughline.passages limit 1')).length,
    );
    expect(await passages()).toMatchObject({ error: null });
  });
});
