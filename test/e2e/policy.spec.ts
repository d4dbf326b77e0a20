import { readFileSync } from 'node:fs';
import path from 'node:path';
import { stringify } from 'yaml';
import { Client } from '#libs/client';
import { DeviceHome, OfflineRunner, Reconciler } from '#libs/device';
import { DataFolder } from '#libs/settings';
import { call, problem, without } from '../support/api';
import { tool } from '../support/fake-device';
import { GATE_CASES, POLICIES } from '../support/gate-cases';
import { ROOT, run } from '../support/processes';
import { scratchFile, scratchFolder } from '../support/scratch';
import { Server } from '../support/server';

const SAMPLE = /```yaml\n([^]*?)```/.exec(
  readFileSync(path.join(ROOT, 'docs/guides/policy.md'), 'utf8'),
)[1];

function adopt(server, text) {
  server.env.THROUGHLINE_CONFIG = scratchFile('config.yaml', text);
  return server.restart();
}

const verdictsIn = async (api, { id }) =>
  (await api.stream(`session-${id}`))
    .filter(({ type }) => type === 'tool.judged')
    .map(({ data }) => data);

it('gives a case of each verdict and layer the same judgement in the pipeline, in its explanation and offline', async () => {
  const server = await Server.start();
  const { root } = server;
  const laptop = await root.newDevice('laptop');
  // The engine's own tests take every case through the core's pipeline and a device's.
  const kindOf = ({ expected, agent }) => [expected.verdict, expected.layer, Boolean(agent)].join();
  const cases = [...new Map(GATE_CASES.map((it) => [kindOf(it), it])).values()];
  const tools = [...new Map(cases.map((it) => [it.tool, tool(it.tool, it.effect)])).values()];
  await laptop.attach(tools);
  const home = DeviceHome.of(new DataFolder(scratchFolder()), laptop.token);
  const reconciler = new Reconciler(home, new Client(server.url, laptop.token));
  const runner = new OfflineRunner(home, async () =>
    tools.map((offer) => ({ offer, run: async () => 'ran' })),
  );
  const offline = async ({ agent = {}, lacks, mode, tainted, ...it }) => {
    await root.publish('offline', { engine: 'direct', ...agent });
    await root.setScopes(laptop, without(...lacks));
    const terms = { agent: 'offline', approvals: !lacks.includes('approval.resolve') };
    await root.expect(200, 'PUT', `/v1/devices/${laptop.id}/delegation`, terms);
    await reconciler.renew({ cwd: '.', secrets: [] });
    const content = call(`device.laptop.${it.tool}`, it.arguments);
    const runId = await runner.begin({
      content,
      engine: 'direct',
      mode,
      trust: tainted ? 'GUEST' : 'USER',
    });
    const [{ judgement, result }] = (await runner.advance(runId, new AbortController().signal))
      .calls;
    await runner.cancel(runId);
    return { judgement, ran: result?.output === 'ran' };
  };
  // Opened under no policy, which alone permits every mode.
  const sessions = new Map();
  for (const it of cases.filter(({ agent }) => !agent))
    sessions.set(it, await root.openSession({ mode: it.mode }));

  for (const [name, policy] of Object.entries(POLICIES)) {
    const ours = cases.filter((it) => it.policy === name);
    if (ours.length === 0) continue;
    if (name !== 'none') await adopt(server, stringify({ policy }));
    const link = await laptop.attach(tools);
    for (const it of ours.filter(({ agent }) => agent)) {
      await root.publish('case', { engine: 'direct', ...it.agent });
      sessions.set(it, await root.openSession({ agent: 'case', mode: it.mode }));
    }
    const ofCore = new Map();
    await Promise.all(
      ours.map(async (it) => {
        const { title, expected, tainted } = it;
        const [session, named] = [sessions.get(it), `device.laptop.${it.tool}`];
        const phone = await root.newDevice('phone', without(...it.lacks));
        const supposed = { tool: named, arguments: it.arguments, sessionId: session.id, tainted };
        const explained = await phone.expect(200, 'POST', '/v1/policy/explain', supposed);
        const { status, calls } = await phone.say(
          session,
          call(named, it.arguments),
          tainted ? 'GUEST' : 'USER',
        );

        expect({ title, ...explained }).toMatchObject({ title, ...expected });
        ofCore.set(it, explained);
        expect(await verdictsIn(root, session)).toMatchObject([explained]);
        expect([status, calls[0].code ?? calls[0].outcome]).toEqual(
          {
            allow: ['COMPLETED', 'succeeded'],
            ask: ['WAITING_FOR_APPROVAL', null],
            deny: ['COMPLETED', `gate.${expected.layer}`],
          }[expected.verdict],
        );
      }),
    );
    expect(link.calls).toHaveLength(
      ours.filter(({ expected }) => expected.verdict === 'allow').length,
    );

    for (const it of ours) {
      const { judgement, ran } = await offline(it);
      expect({ title: it.title, ...judgement }).toMatchObject({
        title: it.title,
        ...ofCore.get(it),
      });
      expect(ran).toBe(it.expected.verdict === 'allow');
    }
    await root.setScopes(laptop, without());
  }

  // The core judges them all once more, from the trail.
  const reports = [];
  for await (const report of reconciler.upload()) reports.push(report);
  expect(reports).toMatchObject([
    { entries: (await runner.trail.read()).tip.seq + 1, findings: [] },
  ]);
});

it('takes the verdict again when a call resumes, under the policy of that time', async () => {
  const server = await Server.start();
  const { root } = server;
  const laptop = await root.newDevice('laptop');
  const tools = [tool('write_file', 'write')];
  await laptop.attach(tools);
  const session = await root.openSession();
  const asked = await root.say(session, call('device.laptop.write_file', { path: 'elsewhere' }));

  await adopt(server, SAMPLE);
  const link = await laptop.attach(tools);
  await root.approve(asked);
  expect((await root.finished(asked.id)).calls).toMatchObject([
    { outcome: 'denied', code: 'gate.policy' },
  ]);
  expect(link.calls).toEqual([]);

  const verdicts = await verdictsIn(root, session);
  expect(verdicts).toMatchObject([
    { verdict: 'ask', layer: 'mode' },
    { verdict: 'deny', layer: 'policy' },
  ]);
  const adopted = await Promise.all(
    verdicts.map(({ policyVersion }) => root.stream(`policy-${policyVersion}`)),
  );
  expect(adopted.map(([{ data }]) => data.definition.modes.includes('bypass'))).toEqual([
    true,
    false,
  ]);
  expect(await root.post('/v1/sessions', { mode: 'bypass' })).toMatchObject(
    problem(403, 'forbidden', /forbids the mode bypass/),
  );

  const explain = ['policy', 'explain', 'device.laptop.write_file', '{"path": "elsewhere"}'];
  const [online, offline] = [
    await run(explain, server.env),
    await run([...explain, '--config', server.env.THROUGHLINE_CONFIG, '--effect', 'write']),
  ];
  expect(online.stdout).toMatch(
    /^scope +allow\nclearance +allow\npolicy +deny +Rule \d.*\nmode +ask .*\nposture +allow\n\nThe call is denied, by the policy layer/m,
  );
  expect(offline.stdout).toBe(online.stdout);
  expect((await run(['policy', 'explain', 'no.such'], server.env)).stderr).toMatch(
    /"no.such" is offered by none/,
  );
});

it.each([
  ['{ tools: memory.*, verdict: never }', 'verdict must be deny or ask'],
  [
    '{ tools: [schedule.*, memroy.*], verdict: deny }',
    "tools can match no tool: begin with '*.', or write device.<slug>.<tool>, mcp.<server>.<tool>, artifact.<tool>, conversation.<tool>, delegate.<tool>, memory.<tool>, schedule.<tool>. A slug has no capitals",
  ],
])('stops start-up at the rule %s, and names its line', async (rule, mistake) => {
  const file = scratchFile('config.yaml', `policy:\n  rules:\n    - ${rule}\n`);
  const refusal = { code: 1, stderr: `throughline: ${file}, line 3: policy.rules.${mistake}.\n` };
  expect(await run(['serve'], { THROUGHLINE_CONFIG: file })).toMatchObject(refusal);
  expect(await run(['policy', 'check', file])).toMatchObject(refusal);
});
