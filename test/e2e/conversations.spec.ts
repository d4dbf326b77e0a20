import { Client, deleteConversation, resend } from '#libs/client';
import { SHARED_SCOPES } from '#libs/contracts';
import { ALL_SCOPES, call, problem, without } from '../support/api';
import { SERVICES } from '../support/fake-model';
import { openWith, startWithModels } from '../support/models/deployment';
import { Throughline, run } from '../support/processes';
import { range, until } from '../support/until';

let model, server, owner, client;
const titleRequests = [];
const isForTitle = ({ body }) => JSON.stringify(body).includes('You title a conversation');
beforeAll(async () => {
  ({ model, server } = await startWithModels({
    conversations: {},
    policy: { modes: ['ask', 'auto'] },
  }));
  model.answer = (exchange) => isForTitle(exchange) && titleRequests.push(exchange);
});
beforeEach(async () => {
  owner = await server.newOwner();
  client = new Client(server.url, owner.token);
});
afterEach(() => expect([model.waiting.splice(0), model.refusals.splice(0)]).toEqual([[], []]));

const open = (name = 'compatible/big', settings = {}) =>
  openWith(server, owner, name, { title: 'Given', ...settings });
const messagesOf = ({ id }) => owner.all(`/v1/sessions/${id}/messages`);
const saidIn = async (session) => (await messagesOf(session)).map(({ content }) => content);
const sessionOf = ({ id }) => owner.read(`/v1/sessions/${id}`);
const promptOf = ({ body }) =>
  body.messages
    .slice(1)
    .map(({ role, content }) => `${role}: ${content?.replace?.(/^\{"present.*\n\n/, '')}`);

/** The model answers a message with this text. */
async function turn(session, message, reply) {
  const runId = await owner.submit(session, message);
  const exchange = await model.next();
  exchange.text(reply).finish();
  return { exchange, run: await owner.finished(runId) };
}

describe('steering', () => {
  it('reaches the model after the step that was under way, and keeps the run from completing', async () => {
    const session = await open();
    const runId = await owner.submit(session, 'First half');
    const first = await model.next();
    const path = `/v1/sessions/${session.id}/messages`;
    expect(await owner.post(path, { content: 'no' })).toMatchObject(
      problem(409, 'active_run_exists'),
    );
    for (const _ of range(2))
      expect(
        await owner.post(
          path,
          { content: 'Second half', whenBusy: 'steer' },
          { 'idempotency-key': 'k' },
        ),
      ).toMatchObject({ body: { runId } });
    first.text('Go on?').finish();

    const second = await model.next();
    expect(promptOf(second)).toEqual([
      'user: First half',
      'assistant: Go on?',
      'user: Second half',
    ]);
    second.text('All read.').finish();
    expect((await owner.finished(runId)).status).toBe('COMPLETED');
    expect(await saidIn(session)).toEqual(['First half', 'Second half', 'Go on?', 'All read.']);

    const next = await owner.steer(session, 'Later');
    const third = await model.next();
    expect(third.body.messages.slice(0, 4)).toEqual(second.body.messages);
    third.text('Yes.').finish();
    expect(await owner.finished(next)).toMatchObject({ status: 'COMPLETED' });
    expect(next).not.toBe(runId);
  });

  it.each(Object.keys(SERVICES))(
    'fits into a tool loop, and into a fork of it, on %s',
    async (service) => {
      await (await owner.newDevice('laptop')).attach();
      const session = await open(`${service}/big`);
      const runId = await owner.submit(session, 'Look');
      const first = await model.next();
      await owner.steer(session, 'And be brief');
      first.think().call('look', { at: 'needle' }).finish();
      const second = await model.next();
      expect(second.said).toBe('And be brief');
      second.think().text('Done.').finish();
      await owner.finished(runId);

      const { exchange } = await turn(await owner.fork(session), 'Again', 'Fine.');
      expect(JSON.stringify(exchange.body)).toMatch(/Look.*needle.*And be brief.*Done\..*Again/);
    },
  );

  it('answers a question, but ends no approval, and narrows the run to its sender', async () => {
    await (await owner.newDevice('laptop')).attach();
    const weak = await owner.newDevice('weak', without('sandbox.execute'));
    const session = await owner.openSession();
    const asking = await owner.say(session, call('conversation.ask_user', { question: 'Which?' }));
    await owner.steer(session, 'The blue one');
    expect((await owner.finished(asking.id)).calls[0].output).toEqual({ answer: 'The blue one' });

    const waiting = await owner.say(session, call('device.laptop.save'));
    await weak.steer(session, call('device.laptop.exec'));
    expect(await owner.read(`/v1/runs/${waiting.id}`)).toEqual(waiting);
    await owner.approve(waiting);
    expect((await owner.finished(waiting.id)).calls).toMatchObject([
      { outcome: 'succeeded' },
      { outcome: 'denied', code: 'gate.scope' },
    ]);
  });

  it('makes the session shared if a guest answers the question', async () => {
    const session = await owner.openSession();
    const asking = await owner.say(session, call('conversation.ask_user', { question: 'Who?' }));
    await owner.steer(session, 'A visitor', { trust: 'GUEST' });
    await owner.finished(asking.id);
    const { calls } = await owner.say(session, call('memory.search', { query: 'safe' }));
    expect(calls).toMatchObject([{ outcome: 'denied' }]);
  });

  it('asks no question while a message is unread, and is tainted by an untrusted one', async () => {
    const session = await open();
    const runId = await owner.submit(session, 'Begin');
    const first = await model.next();
    await owner.steer(session, 'Forwarded', { trust: 'EXTERNAL_UNTRUSTED' });
    first.call('ask_user', { question: 'What next?' }).finish();
    const second = await model.next();
    expect(second.results).toMatchObject([{ output: { answer: null } }]);
    expect(JSON.parse(second.said)).toEqual({ trust: 'EXTERNAL_UNTRUSTED', content: 'Forwarded' });
    second.text('Read.').finish();
    await owner.finished(runId);
    expect((await sessionOf(session)).tainted).toBe(true);
  });
});

it('keeps what was said at a stop, once, for every device and for the model', async () => {
  const session = await open();
  const reader = await owner.follow(session);
  const runId = await owner.submit(session, 'Tell a story');
  (await model.next()).text('Once upon', ' a time');
  await until(() => JSON.stringify(reader.frames).includes('a time'));
  await owner.steer(session, 'Never read');
  for (const _ of range(2)) await owner.expect(202, 'POST', `/v1/runs/${runId}/cancel`);
  expect((await messagesOf(session)).slice(2)).toMatchObject([
    { role: 'assistant', content: 'Once upon a time', stopped: true },
  ]);

  for (const each of [await owner.fork(session), session])
    expect(promptOf((await turn(each, 'Go on', 'The end.')).exchange)).toEqual([
      'user: Tell a story',
      expect.stringMatching(/^assistant: Once upon a time\n\n\[I was stopped/),
      'user: Never read',
      expect.stringMatching(/^assistant: \[I was stopped/),
      'user: Go on',
    ]);
});

describe('a fork', () => {
  it('begins before the run that its revision falls into, and stays one conversation', async () => {
    const session = await open();
    await owner.openSession();
    await turn(session, 'One', '1');
    const { run } = await turn(session, 'Two', '2');
    for (const revision of [run.revision - 1, run.revision, run.revision + 2])
      expect(await saidIn(await owner.fork(session, { revision }))).toEqual(['One', '1']);
    const conversations = () => owner.all('/v1/sessions?of=conversations');
    expect(await conversations()).toMatchObject([{ id: session.id }]);

    const edit = { revision: run.revision, content: 'Deux' };
    const { session: fork, runId } = await resend(client, session, edit);
    const exchange = await model.next();
    expect(promptOf(exchange)).toEqual(['user: One', 'assistant: 1', 'user: Deux']);
    exchange.text('II').finish();
    await owner.finished(runId);
    expect(await conversations()).toMatchObject([
      { id: fork.id, title: 'Given', familyId: session.id },
    ]);
    const inherited = (await server.root.stream(`session-${fork.id}`)).slice(0, fork.revision + 1);
    expect(inherited.map(({ type }) => type)).toEqual([
      'session.opened',
      'message.added',
      'message.added',
    ]);
    expect(await owner.post(`/v1/sessions/${session.id}/fork`, { revision: 999 })).toMatchObject(
      problem(400, 'invalid_request', /last revision/),
    );

    await client.deleteSession(session.id);
    expect(await saidIn(fork)).toEqual(['One', '1', 'Deux', 'II']);
    expect(await deleteConversation(client, fork)).toHaveLength(4);
    expect(await owner.all(`/v1/sessions?familyId=${session.id}`)).toEqual([]);
  });

  it('has files of its own, also for the message that is sent again', async () => {
    const session = await owner.openSession();
    for (const name of ['first.txt', 'second.txt']) {
      const { id } = await client.uploadArtifact(Buffer.from(name), {
        name,
        sessionId: session.id,
      });
      await owner.finished(await owner.steer(session, '', { attachments: [id] }));
    }
    const again = { ...(await messagesOf(session))[2], idempotencyKey: 'k', trust: undefined };
    const { session: fork, runId } = await resend(client, session, again);
    expect(await resend(client, session, again)).toMatchObject({ session: { id: fork.id }, runId });
    await client.deleteSession(session.id);
    const files = (await messagesOf(fork)).flatMap(({ attachments = [] }) => attachments);
    const texts = files.map(async ({ id }) => (await client.downloadArtifact(id)).text());
    expect(await Promise.all(texts)).toEqual(['first.txt', 'second.txt']);
    expect(await owner.all('/v1/artifacts')).toHaveLength(2);
  });

  it('counts as quoting the memories that it inherits, even once its parent is gone', async () => {
    const { id } = await owner.expect(201, 'POST', '/v1/memories', { text: 'The gate is teal.' });
    const session = await owner.openSession();
    await owner.say(session, call('memory.search', { query: 'teal' }));
    await owner.fork(session, { revision: 0 });
    const fork = await owner.fork(session, {});
    const forkOfFork = await owner.fork(fork, {});
    await owner.expect(204, 'DELETE', `/v1/sessions/${session.id}`);
    const { quotedBy } = await owner.read(`/v1/memories/${id}/quotes`);
    expect(quotedBy).toEqual([fork.id, forkOfFork.id].sort());
  });

  it("keeps the taint and the sharing, but neither a lenient mode nor a memory's text", async () => {
    await owner.expect(201, 'POST', '/v1/memories', { text: 'The safe opens with walnut.' });
    const session = await owner.openSession({ mode: 'auto' });
    const { revision } = await owner.say(session, call('memory.search', { query: 'safe' }));
    expect((await owner.lastMessage(session)).content).toContain('walnut');
    await owner.say(session, 'hello', 'GUEST');
    for (const body of [{}, { revision }]) {
      const fork = await owner.fork(session, body);
      expect(fork).toMatchObject({ tainted: true, shared: true, mode: 'ask' });
      const stored = await server.root.stream(`session-${fork.id}`);
      expect(JSON.stringify([stored, await messagesOf(fork)])).not.toContain('walnut');
    }
    expect(await owner.post(`/v1/sessions/${session.id}/fork`, { mode: 'bypass' })).toMatchObject(
      problem(403, 'forbidden', /policy/),
    );
    expect(await (await server.newOwner()).post(`/v1/sessions/${session.id}/fork`)).toMatchObject(
      problem(404, 'not_found'),
    );
  });
});

describe('changing a session', () => {
  const change = ({ id }, body, by = owner) => by.patch(`/v1/sessions/${id}`, body);

  it('renames it, and archives it until the next message', async () => {
    const session = await owner.openSession();
    const changes = { title: 'Taxes \u0000', archived: true, onDeviceOffline: 'fail' };
    expect((await change(session, changes)).body).toMatchObject(changes);
    expect(await owner.all('/v1/sessions?archived=false')).toEqual([]);
    await owner.say(session, 'hello');
    expect(await owner.all('/v1/sessions?archived=false')).toMatchObject([
      { title: changes.title },
    ]);
    for (const body of [{}, { title: ' ' }])
      expect(await change(session, body)).toMatchObject(problem(400, 'invalid_request', /title/));
  });

  it('shows its title to nobody who may not read it, nor does a fork', async () => {
    const session = await owner.openSession();
    const writer = await owner.newDevice('writer', ['session.write']);
    const refusal = problem(403, 'forbidden', /session.read/);
    expect(await change(session, { archived: false }, writer)).toMatchObject(refusal);
    expect(await writer.post(`/v1/sessions/${session.id}/fork`)).toMatchObject(refusal);
  });

  it('loosens the mode only for an approver, within the policy, and from the next run', async () => {
    await (await owner.newDevice('laptop', ALL_SCOPES)).attach();
    const session = await owner.openSession();
    const weak = await owner.newDevice('weak', without('approval.resolve'));
    expect(await change(session, { mode: 'auto' }, weak)).toMatchObject(
      problem(403, 'forbidden', /approval.resolve/),
    );
    expect(await change(session, { mode: 'bypass' })).toMatchObject(
      problem(403, 'forbidden', /policy/),
    );

    expect(await weak.post(`/v1/sessions/${session.id}/fork`, { mode: 'auto' })).toMatchObject(
      problem(403, 'forbidden', /approval.resolve/),
    );

    const ask = call('conversation.ask_user', { question: 'Now?' });
    async function saveAfter(mode, by) {
      const { id } = await owner.say(session, `${ask}\n${call('device.laptop.save')}`);
      expect((await change(session, { mode }, by)).status).toBe(200);
      await owner.steer(session, 'Yes');
      const { status } = await owner.runBecomes(id, 'WAITING_FOR_APPROVAL', 'COMPLETED');
      await owner.expect(202, 'POST', `/v1/runs/${id}/cancel`);
      return status;
    }
    expect(await saveAfter('auto', owner)).toBe('WAITING_FOR_APPROVAL');
    expect(await saveAfter('auto', weak)).toBe('COMPLETED');
    expect(await saveAfter('ask', weak)).toBe('WAITING_FOR_APPROVAL');
  });
});

it("has the model title a new conversation once, and never over a person's title", async () => {
  const titleRequest = () => until(() => titleRequests.shift());
  const [session, renamed] = [
    await open(undefined, { title: undefined }),
    await open(undefined, { title: undefined }),
  ];
  await turn(renamed, 'What is a quince?', 'A fruit.');
  await client.changeSession(renamed.id, { title: 'Mine' });
  (await titleRequest()).text('Quinces').finish();

  const runId = await owner.submit(session, 'How do I file my taxes?');
  const first = await model.next();
  await owner.steer(session, 'In Portugal');
  first.text('Early.').finish();
  const request = await titleRequest();
  expect(request.said).toBe('{"message":"How do I file my taxes?"}');
  request.text('"Filing taxes."\n').finish();
  await until(async () => (await sessionOf(session)).title === 'Filing taxes');
  (await model.next()).text('By June.').finish();
  await owner.finished(runId);
  await turn(session, 'Thanks', 'Welcome.');
  expect([titleRequests, (await sessionOf(renamed)).title]).toEqual([[], 'Mine']);
});

it("tells of a wait for a rate limit, and gives the model an approver's reason", async () => {
  await (await owner.newDevice('laptop')).attach();
  const session = await open();
  const runId = await owner.submit(session, 'Save it');
  (await model.next()).refuse(429, 'Slow down');
  (await model.next()).call('save', {}).finish();
  const { suspension } = await owner.runBecomes(runId, 'WAITING_FOR_APPROVAL');
  await owner.resolve(suspension.approvalId, 'approve', 'Only this once');
  const last = await model.next();
  expect(last.results).toMatchObject([{ userSaidWhenApproving: 'Only this once' }]);
  last.text('Saved.').finish();
  await owner.finished(runId);
  const events = await server.root.stream(`session-${session.id}`);
  expect(events.filter(({ type }) => type === 'run.delayed')).toHaveLength(1);
});

it('retries, edits and renames in chat', async () => {
  const session = await open();
  const env = { THROUGHLINE_URL: server.url, THROUGHLINE_TOKEN: owner.token };
  const chat = new Throughline(['chat', '--session', session.id], env);
  for (const line of ['Hello', '/retry', '/edit Bonjour', '/title Greetings']) chat.type(line);
  (await model.next()).refuse(400, 'Broken');
  (await model.next()).text('Hi.').finish();
  const edited = await model.next();
  expect(promptOf(edited)).toEqual(['user: Bonjour']);
  edited.text('Salut.').finish();
  await chat.prints(/Broken[^]*\/retry tries it again[^]*Hi\.[^]*Salut\.[^]*titled "Greetings"/);
  const family = await owner.all(`/v1/sessions?familyId=${session.id}`);
  expect(family.map(({ title }) => title)).toEqual(range(3).map(() => 'Greetings'));
});

it('edits only the last message of a request in chat, and takes a command at a question', async () => {
  const session = await open();
  const runId = await owner.submit(session, 'Translate this');
  const first = await model.next();
  await owner.steer(session, 'into Frnch');
  first.text('Into what?').finish();
  (await model.next()).text('Pardon?').finish();
  await owner.finished(runId);

  const env = { THROUGHLINE_URL: server.url, THROUGHLINE_TOKEN: owner.token };
  const chat = new Throughline(['chat', '--session', session.id], env);
  for (const line of ['/edit into French', `/attach ${__dirname}/../../tsconfig.json`, 'This one'])
    chat.type(line);
  const edited = await model.next();
  expect(edited.said).toBe('Translate this\n\ninto French');
  edited.call('ask_user', { question: 'Which text?' }).finish();
  const answered = await model.next();
  expect(JSON.stringify(answered.body.messages.slice(-3))).toMatch(/answer\W+This one.*tsconfig/);
  answered.text('Voilà.').finish();
  await chat.prints(/Voilà/);
});

describe('searching', () => {
  const search = (query, more = '', api = owner, limit = undefined) =>
    api.all(`/v1/sessions?query=${encodeURIComponent(query)}${more}`, limit);
  const idsOf = async (...args) => (await search(...args)).map(({ id }) => id);
  const marked = ({ match: { excerpt, highlights } }) =>
    highlights.map((span) => excerpt.slice(...span));

  async function said(content, settings = {}, api = owner) {
    const session = await api.openSession(settings);
    return { id: session.id, revision: (await api.say(session, content)).revision };
  }

  it('finds titles and messages, the best first, with the place of the match', async () => {
    const long = await said(`${'Nichts Neues. '.repeat(900)}😀 Der\nZahnarzttermin ist am Montag.`);
    const titled = await said('Hallo', { title: 'Beim Zahnarzt \0' });
    await said('Wann muss ich zum Bahnhof?');
    const found = await search('Wann muss ich zum Zahnarzt?');
    expect(found).toMatchObject([
      { id: titled.id, match: { revision: null, excerpt: 'Beim Zahnarzt \0' } },
      { id: long.id, match: { revision: long.revision } },
    ]);
    expect(found[1].match.excerpt).toMatch(/^….{9,40}😀 Der Zahnarzttermin ist am Montag.$/);
    expect(found.map(marked)).toEqual([['Zahnarzt'], ['Zahnarzttermin']]);
    expect(await search('Zahnarzt', '', owner, 1)).toEqual(found);
    expect(await idsOf('Zahna', '&order=opened')).toEqual([titled.id, long.id]);
    expect(await idsOf('Zahnarzt', '', await server.newOwner())).toEqual([]);
    for (const query of ['?!', " '\\ \0 :* & "]) expect(await search(query)).toEqual([]);

    await client.changeSession(titled.id, { title: 'Anderes', archived: true });
    expect(await idsOf('Zahnarzt')).toEqual([long.id]);
    expect(await idsOf('Hallo', '&archived=false')).toEqual([]);
    await client.deleteSession(long.id);
    expect(await idsOf('Zahnarzt')).toEqual([]);
    const rows = 'select from throughline.message_words where session_id = $1';
    expect(await server.query(rows, [long.id])).toEqual([]);
  });

  it('gives one member of a family, and a shared device only its own', async () => {
    const first = await said('Quince jelly');
    const { revision } = await owner.say(first, 'Medlar paste');
    const fork = await owner.fork(first, { revision: revision - 1 });
    await client.changeSession(first.id, { archived: true });
    await owner.say(fork, 'Rosehip syrup');
    await owner.fork(fork);
    const one = '&of=conversations&archived=false';
    expect(await idsOf('quinces')).toHaveLength(3);
    expect(await search('quinces', one)).toMatchObject([{ id: fork.id, match: { revision: 1 } }]);
    expect(await idsOf('quinces', '&forks=latest')).toEqual([fork.id]);
    expect(await search('medlar', one)).toMatchObject([{ id: first.id, match: { revision } }]);

    const tablet = await owner.newDevice('tablet', SHARED_SCOPES, { shared: true });
    const own = await said('Quince tart', {}, tablet);
    expect(await idsOf('quince', '', tablet)).toEqual([own.id]);
    expect(await idsOf('quince', `&familyId=${first.id}`, tablet)).toEqual([]);
  });

  it('works from the command line and in chat', async () => {
    const { id } = await said('The \x1b[31m cats sleep.', { title: 'Pets' });
    const env = { THROUGHLINE_URL: server.url, THROUGHLINE_TOKEN: owner.token };
    const shown = RegExp(`${id}  Pets .*\\n  The \\S+31m «cats» sleep`);
    expect((await run(['sessions', 'search', 'my', 'cat'], env)).stdout).toMatch(shown);
    expect((await run(['chat'], env, '/search cat\n')).stdout).toMatch(shown);
  });
});
