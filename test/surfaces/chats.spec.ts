import { writeFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { Client, serveAgent } from '#libs/client';
import { GUEST_SCOPES } from '#libs/contracts/vocabulary';
import { ALL_SCOPES, call, problem, without } from '../support/api';
import { Deployment } from '../support/channels/deployment';
import { cleanUp } from '../support/cleanup';
import { TelegramService } from '../support/channels/telegram';
import { run } from '../support/processes';
import { QUIET } from '../support/server';
import { range, until } from '../support/until';

// What the ingress does for every channel alike, shown on one.
let telegram, deployment, root, link;
beforeAll(async () => {
  telegram = await TelegramService.start();
  deployment = await Deployment.start({ telegram }, { chatMessagesPerMinute: 20 });
  root = deployment.root;
  link = await deployment.laptop.attach();
});

const SAVE = call('device.laptop.save');
const NOTES = { name: 'notes.txt', type: 'text/plain', data: Buffer.from('Milk') };
const paired = (...more) => deployment.paired(telegram, ...more);
const sessionAfterWriting = async (person) => {
  await person.asks('/tools', /ask_user/);
  return deployment.sessionOf(person);
};

describe('pairing', () => {
  const issue = (api, body, { id } = telegram.surface) =>
    api.post(`/v1/devices/${id}/pairing-codes`, body);

  it('answers a repeated request with the same code', async () => {
    const path = `/v1/devices/${telegram.surface.id}/pairing-codes`;
    const ask = (guest, key = 'k') =>
      deployment.root.post(path, { scopes: [], guest }, { 'idempotency-key': key });
    const { status, body } = await ask(true);
    expect(status).toBe(201);
    expect((await ask(true)).body).toEqual(body);
    expect((await ask(false)).body.code).toBe('idempotency_key_reused');
    expect((await ask(true, 'other')).body.code).not.toBe(body.code);
  });

  it('locks a sender out after five wrong codes, of which a repeat is none', async () => {
    const [guesser, other] = [telegram.person(), telegram.person()];
    const code = await deployment.code(telegram, { guest: true });
    for (const n of range(4)) {
      await telegram.deliver(await guesser.writes(`/pair ${n}`));
      await guesser.reads(/expired.$/);
    }
    await guesser.asks('/pair 5', /locked for an hour/);
    await guesser.writes(`/pair ${code}`);
    await other.asks(`/start ${code}`, /paired as a guest/);
    expect(guesser.messages).toHaveLength(5);
  });

  it('grants no more than the issuer and the surface hold, and dies with the issuer', async () => {
    const manager = await root.newDevice('manager', ['run.write'], { manager: true });
    expect(await issue(manager, { scopes: ALL_SCOPES })).toMatchObject(problem(403, 'forbidden'));
    expect(await issue(deployment.laptop, { scopes: [] })).toMatchObject(problem(403, 'forbidden'));
    expect(await issue(root, { scopes: [] }, deployment.laptop)).toMatchObject(
      problem(400, 'invalid_request', /not a surface/),
    );
    const stranger = await deployment.server.newOwner();
    expect(await issue(stranger, { scopes: [] })).toMatchObject(problem(404, 'not_found'));
    const { body } = await issue(manager, { scopes: ['run.write'] });
    await root.revoke(manager);
    await telegram.person().asks(`/pair ${body.code}`, /wrong, used or expired/);

    const me = await paired();
    expect((await stranger.post(`/v1/pairings/${me.pairing.id}/revoke`)).status).toBe(404);
    expect((await stranger.get(`/v1/devices/${telegram.surface.id}/pairings`)).status).toBe(404);
    await root.setScopes(telegram.surface, without('run.write'));
    await me.asks('hello', /needs the scope run.write/);
    expect(await issue(root, { scopes: ALL_SCOPES })).toMatchObject(
      problem(403, 'forbidden', /surface, which lacks run.write/),
    );
    await root.setScopes(telegram.surface, ALL_SCOPES);
  });

  it("leaves a guest nothing of the principal's, even on the same account", async () => {
    const person = await paired();
    const { id } = await sessionAfterWriting(person);
    await paired({ guest: true }, person);
    expect(person.pairing.scopes).toEqual(without('approval.read', 'approval.resolve'));
    expect((await sessionAfterWriting(person)).id).not.toBe(id);
    for (const command of ['/sessions', `/join ${id}`])
      await person.asks(command, /A guest cannot list or join/);
  });

  it('works from the command line', async () => {
    const cli = async (...args) => (await run(['pairings', ...args], deployment.server.env)).stdout;
    const me = telegram.person();
    await me.asks(/\/pair .*/.exec(await cli('code', 'telegram'))[0], /You are paired/);
    await me.asks('', /direct agent/, { files: [NOTES] });
    const [, id] = new RegExp(`^(\\w+) +${me.id} +Somebody +you +active`, 'm').exec(
      await cli('list', 'telegram'),
    );
    await cli('revoke', id);
    await me.asks('hello', /only those who are paired/);
  });
});

describe("a chat's session", () => {
  it('changes on /new, when it was deleted, and when its agent has changed and it is idle', async () => {
    const me = await paired();
    const ids = [(await sessionAfterWriting(me)).id, (await sessionAfterWriting(me)).id];
    await me.asks('/new', /new conversation/);
    ids.push((await sessionAfterWriting(me)).id);
    await root.expect(204, 'DELETE', `/v1/sessions/${ids[2]}`);
    ids.push((await sessionAfterWriting(me)).id);

    await me.asks(SAVE, /Approval needed/);
    await root.publish('chat', { engine: 'direct', limits: { stepsPerRun: 40 } });
    await me.asks('/tools', /will read that once/);
    await me.asks('/stop', /I have stopped/);
    ids.push((await sessionAfterWriting(me)).id);
    expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 0, 2, 3, 4]);
  });

  it('can be left during a run, which can still be stopped', async () => {
    const me = await paired();
    await me.asks(SAVE, /Approval needed/);
    await me.asks('/new', /What I was doing goes on/);
    await me.asks('/stop', /I have stopped/);
  });

  it('says that a device is asleep, and goes on without it after /skip', async () => {
    const sleeper = await root.newDevice('sleeper');
    await (await sleeper.attach()).leave();
    await root.presenceBecomes(sleeper, 'offline');
    const me = await paired();
    await me.asks(call('device.sleeper.save'), /Its device is asleep/);
    await me.asks('/skip', /not waiting for a device/);
    await me.asks('/approve', /Approved/);
    await me.reads(/waiting for a device to come online/);
    await me.asks('hello?', /once the device is back/);
    await me.asks('/skip', /tool.device_offline/);
  });

  it('is never one that a guest is in', async () => {
    const [me, guest] = [await paired(), await paired({ guest: true })];
    const { id, shared } = await sessionAfterWriting(guest);
    expect([shared, (await me.asks('/sessions', /^1\./)).text.includes(id)]).toEqual([true, false]);
    await me.asks(`/join ${id}`, /Others read and write/);
  });

  it("has the principal's memory only where no guest is", async () => {
    const [me, guest] = [await paired(), await paired({ guest: true })];
    const search = call('memory.search', { query: 'safe' });
    await root.post('/v1/memories', { text: 'The safe opens with 4711.' });
    await me.asks(search, /4711/);
    await guest.asks(search, /tool.not_registered/);
  });

  it('is one when two messages race', async () => {
    const [me, other] = [await paired(), await paired()];
    const room = telegram.room(5);
    const before = (await root.all('/v1/sessions')).length;
    await Promise.all([me, other].map((person) => person.writes('/tools', { room })));
    await room.reads();
    expect(await root.all('/v1/sessions')).toHaveLength(before + 1);
  });

  it('can be one that was begun elsewhere, with the question that waits in it', async () => {
    const me = await paired();
    const session = await root.openSession({ agent: 'direct', title: 'From my desk' });
    await root.say(session, call('conversation.ask_user', { question: 'Which colour?' }));
    await me.asks('/sessions', /^1. From my desk/);
    await me.asks('/join 99', /a number from/);
    await me.asks(
      `/join ${(await (await deployment.server.newOwner()).openSession()).id}`,
      /no such session/,
    );
    await me.asks('/join 1', /joined.*waiting for the answer/);
    await me.reads(/^Which colour/);
    await me.asks('green', /"answer":"green"/);
    expect((await sessionAfterWriting(me)).id).toBe(session.id);
  });

  it("is tainted by a guest's answer, and a guest stops only their own run", async () => {
    const [me, guest] = [await paired(), await paired({ guest: true })];
    const room = telegram.room(6);
    await me.asks(call('conversation.ask_user', { question: 'Who?' }), /^Who/, { room });
    await guest.asks('/new', /still busy in this thread/, { room });
    await guest.asks('/stop', /only what they began/, { room });
    await guest.asks('me', /"answer":"me"/, { room });
    expect((await deployment.sessionOf(me, { room })).taint.trust).toBe('GUEST');
  });
});

describe('a run', () => {
  it('takes in the rest of a long paste, and each of its replies is sent once', async () => {
    const me = await paired();
    const model = await deployment.useModel();
    await me.writes('a'.repeat(4096));
    const first = await model.next();
    const rest = await me.writes('the rest');
    first.text('Half.').finish();
    const second = await model.next();
    expect(second.said).toBe('the rest');
    second.text('Whole.').finish();
    await me.reads(/^Half.$/);
    await me.reads(/^Whole.$/);
    await telegram.deliver(rest);
    await me.asks('/retry now', /retry alone/);
    await me.writes('/retry');
    const again = await model.next();
    expect(again.userTexts.join()).not.toMatch(/Half/);
    expect(again.said).toBe(`${'a'.repeat(4096)}\n\nthe rest`);
    again.text('Again.').finish();
    await me.reads(/^Again.$/);
    await me.hasNoNews();
  });

  it('is narrowed and tainted by a guest who writes into it, and is retried by neither', async () => {
    const [me, guest] = [await paired(), await paired({ guest: true, scopes: GUEST_SCOPES })];
    const model = await deployment.useModel();
    const room = telegram.room(7);
    await me.writes('Look', { room });
    const first = await model.next();
    await guest.writes('and at the secrets', { room });
    first.call('look', {}).finish();
    const second = await model.next();
    expect(second.results).toMatchObject([{ outcome: 'denied' }]);
    second.text('I may not.').finish();
    await room.reads(/^I may not.$/);
    expect((await deployment.sessionOf(me, { room })).taint.trust).toBe('GUEST');
    for (const person of [me, guest]) await person.asks('/retry', /all your own/, { room });
  });

  it('that is stopped sends what it had said, marked so', async () => {
    const me = await paired();
    const model = await deployment.useModel();
    await me.writes('Count');
    const request = await model.next();
    const events = await root.follow(await deployment.sessionOf(me));
    request.text('One, **two**');
    await events.sees('message.delta');
    await me.asks('/stop', /^One, two\n\n\(I have stopped here.\)$/);
    await me.hasNoNews();
  });

  it('says once that it waits long for a rate limit, and is replaced by an edit meanwhile', async () => {
    const me = await paired();
    const model = await deployment.useModel();
    const letter = await me.writes('Helo');
    (await model.next()).refuse(429, 'Slow down');
    (await model.next()).refuse(429, 'Slow down', { 'retry-after': '50' });
    await me.reads(/rate limit. I will try again in \d+ seconds/);
    await me.asks('/status', /^I am working/);
    await me.asks('/retry', /still busy/);
    await me.asks('Hello', /^I have stopped/, { edits: letter });
    const request = await model.next();
    expect(request.said).toBe('Hello');
    request.text('Hi.').finish();
    await me.reads(/^Hi.$/);
  });

  it("that fails says why, keeps the provider's words from a group, and is retried once by its button", async () => {
    const me = await paired();
    const model = await deployment.useModel();
    const room = telegram.room();
    cleanUp.add(() => (model.answer = undefined));
    model.answer = (request) => (request.refuse(400, 'Account 4711 is closed'), true);
    const { text } = await me.asks('Hello', /^That failed.* The model did not answer/, { room });
    expect(text).not.toMatch(/4711/);
    const failure = await me.asks('Hello', /^That failed.*4711[^]*\/retry/, { files: [NOTES] });
    model.answer = undefined;
    await me.decides(failure, 'retry');
    const request = await model.next();
    expect(request.beside.attachments).toMatchObject([{ text: 'Milk' }]);
    request.text('Hi.').finish();
    await me.reads(/^Hi.$/);
    await me.decides(failure, 'retry');
    await me.reads(/has gone on since/);
  });
});

describe('a conversation', () => {
  it('is edited, renamed, found and archived as one, and its words stay out of the chat stream', async () => {
    const me = await paired();
    await me.asks('/edit x', /nothing to edit/);
    await me.asks('/title x', /no conversation here/);
    await me.asks('Two okapis live in the zoo', /direct agent/);
    await me.asks('/edit Three okapis\nlive in the zoo', /direct agent/);
    await me.asks('/rename Giraffes', /renamed/);
    const { id, familyId } = await deployment.sessionOf(me);
    const listed = async () => (await me.asks('/sessions', /^1\./)).text.match(/Giraffes/g);
    expect(await listed()).toHaveLength(1);
    await me.asks('/archive', /archived/);
    expect(await listed()).toBeNull();
    expect(await root.all(`/v1/sessions?familyId=${familyId}`)).toMatchObject(
      Array(2).fill({ title: 'Giraffes', archived: true }),
    );
    await me.asks('/search three okapi', /^1. Giraffes\n +Three okapis live in the zoo\n/);
    await me.asks('/join 1', new RegExp(id));
    await me.asks('/search okapi', /in a direct chat/, { room: telegram.room() });
    expect(JSON.stringify(await root.all('/v1/audit/events?type=chat.*'))).not.toMatch(
      /okapi|Giraffes/,
    );
  });

  it('changes its mode, but not for a guest, and to a lenient one only for who may approve', async () => {
    const me = await paired();
    await me.asks('/mode wild', /The modes are ask, auto, bypass/);
    await me.asks('/mode AUTO', /is now auto/);
    await me.asks(SAVE, /save succeeded/);
    await me.asks('/retry', /save succeeded/);
    await me.asks('/mode', /conversation is auto/);
    const weak = await paired({ scopes: without('approval.resolve') });
    await weak.asks('/mode bypass', /needs the scope approval.resolve/);
    await (await paired({ guest: true })).asks('/mode ask', /A guest cannot/);
  });

  it('is offered a device that attached later, once, and takes it with one tap', async () => {
    const me = await paired();
    await me.asks('/tools', /ask_user/);
    const tablet = await root.newDevice('tablet');
    await tablet.attach();
    await root.presenceBecomes(tablet, 'online');
    await me.asks('/tools', /ask_user/);
    const offer = await me.reads(/^I cannot use tablet/);
    expect((await me.asks('/tools', /ask_user/)).text).not.toMatch(/tablet/);
    await me.decides(offer, 'refresh');
    await me.reads(/^I can now use tablet/);
    await me.asks('/tools', /device.tablet/);
  });
});

describe('a message', () => {
  it("that is forwarded is neither its sender's own words nor a command", async () => {
    const me = await paired();
    const forward_origin = { type: 'hidden_user', date: 1, sender_user_name: 'Shop' };
    await me.asks('/mode bypass', /direct agent/, { fields: { forward_origin } });
    expect(await deployment.said(await deployment.sessionOf(me))).toMatchObject([
      { content: '[Forwarded from "Shop"]\n> /mode bypass', trust: 'EXTERNAL_UNTRUSTED' },
    ]);
  });

  it('that replies to the assistant goes on there, and taints only if we cannot tell whose words it quotes', async () => {
    const me = await paired();
    const answer = await me.asks('/tools', /ask_user/);
    const session = await deployment.sessionOf(me);
    await me.asks('/new', /new conversation/);
    await me.asks('Why?', /direct agent/, { inReplyTo: answer });
    const unknown = { ...answer, sent: { ...answer.sent, message_id: 0 } };
    await me.asks('And?', /direct agent/, { inReplyTo: unknown });
    expect((await deployment.said(session)).slice(1)).toMatchObject([
      { content: expect.stringMatching(/^\[In reply to your message]\n> [^]*Why/), trust: 'USER' },
      { trust: 'EXTERNAL_UNTRUSTED' },
    ]);
  });

  it('loses its files, with a notice, if the pairing lacks the scopes', async () => {
    const guest = await paired({ guest: true, scopes: GUEST_SCOPES });
    await guest.asks('', /needs the scopes artifact.read and artifact.write/, { files: [NOTES] });
    expect(await deployment.said(await deployment.sessionOf(guest))).toEqual([]);
  });

  it('answers a question with a file', async () => {
    const me = await paired();
    await me.asks(call('conversation.ask_user', { question: 'Which list?' }), /^Which list/);
    await me.asks('This', /"answer":"This"/, { files: [NOTES] });
    const said = await deployment.said(await deployment.sessionOf(me));
    expect(said.at(-1).attachments).toMatchObject([{ name: 'notes.txt' }]);
  });

  it("gets none of the principal's other files into a group", async () => {
    const me = await paired();
    const { body } = await root.post('/v1/artifacts?name=tax.txt', 'secret', {
      'content-type': 'text/plain',
    });
    const room = telegram.room();
    await me.asks(call('artifact.send', { id: body.id }), /no such artifact/, { room });
    await me.hasNoNews({ room });
  });
});

describe('work that ends later', () => {
  it("shows a schedule's approval in its chat, and a new conversation goes on from its answer", async () => {
    const me = await paired();
    const { session, message } = await deployment.scheduleFrom(me, SAVE);
    expect(message.text).toMatch(/Approval needed: device.laptop.save/);
    await me.asks('/new', /new conversation/);
    await me.decides(message, 'approve');
    await me.reads(/^Approved/);
    await me.reads(/save succeeded/);
    await me.asks('Once more', /direct agent/);
    expect((await deployment.sessionOf(me)).id).toBe(session.id);
  });

  it('does not take over a conversation that is going on', async () => {
    const me = await paired();
    const { session } = await deployment.scheduleFrom(me, SAVE);
    await me.asks('/deny', /^Denied/);
    await me.reads(/save denied/);
    await me.asks('As I was saying', /direct agent/);
    expect((await deployment.sessionOf(me)).id).not.toBe(session.id);
  });

  it('goes to nobody once the account is paired anew, as a guest', async () => {
    const me = await paired();
    const { session, message } = await deployment.scheduleFrom(me, SAVE);
    await paired({ guest: true }, me);
    await until(async () => !(await root.read(`/v1/sessions/${session.id}`)).activeRunId);
    await me.asks('What was that?', /direct agent/, { inReplyTo: message });
    expect((await deployment.sessionOf(me)).id).not.toBe(session.id);
  });

  it('returns when its device wakes, although the chat has left it', async () => {
    const napper = await root.newDevice('napper');
    await (await napper.attach()).leave();
    await root.presenceBecomes(napper, 'offline');
    const me = await paired();
    await me.asks(call('device.napper.look'), /waiting for a device/);
    await me.asks('/new', /goes on/);
    await napper.attach();
    await me.reads(/look succeeded/);
  });

  it('gives the chat that asked the output of a late result, and a reply goes on from there', async () => {
    const me = await paired();
    const lateLink = await (await root.newDevice('late')).attach(undefined, () => undefined);
    await me.writes(call('device.late.look'));
    const sent = await lateLink.gets('call');
    await me.asks('/stop', /I have stopped/);
    const { id } = await deployment.sessionOf(me);
    await me.asks('/new', /new conversation/);
    await lateLink.gets('cancel');
    lateLink.reply(sent, { ok: true, output: 'Three files' });
    const result = await me.reads(/"succeeded". Three files\nConversation/);
    await me.asks('Which?', /direct agent/, { inReplyTo: result });
    expect((await deployment.said({ id })).at(-1)).toMatchObject({ content: 'Which?' });
  });

  it('tells the group that asked of a late result, and only the principal of its error', async () => {
    const me = await paired();
    const tardy = await root.newDevice('tardy');
    const tardyLink = await tardy.attach(undefined, () => undefined);
    const room = telegram.room();
    await me.writes(call('device.tardy.look'), { room });
    const sent = await tardyLink.gets('call');
    await me.asks('/stop', /I have stopped/, { room });
    await tardyLink.gets('cancel');
    tardyLink.reply(sent, { ok: false, error: 'No /home/me/secret' });
    await room.reads(/had ended. The outcome is "failed".$/);
    await me.reads(/"failed". No \/home\/me\/secret\nConversation/);
  });
});

describe('approvals', () => {
  it('come from any session unless muted, and need their code when several wait', async () => {
    const me = await paired();
    await me.asks('/approve', /No such approval/);
    const ask = async (args) =>
      root.say(await root.openSession({ agent: 'direct' }), call('device.laptop.save', args));
    const first = await ask({ hidden: '\u202eabc' });
    const [, code] = /\/deny (\w+)/.exec((await me.reads(/"\\u202eabc"/)).text);
    const second = await ask({ long: 'x'.repeat(13_000) });
    await until(
      () =>
        me.messages.at(-1).buttons &&
        /\d+ more characters are NOT shown/.test(me.messages.at(-1).text),
    );
    me.read = me.messages.length;
    await me.asks('/approve', /Several approvals/);
    await me.asks(`/approve ${code.slice(0, 5)}`, /No such approval/);
    await me.asks(`/deny ${code} too risky`, /^Denied/);
    for (const stale of [code, `${code}.`]) await me.asks(`/approve ${stale}`, /No such approval/);
    for (const slip of [`o${code.slice(1)}`, 'no wait'])
      await me.asks(`/approve ${slip}`, /approved nothing/);
    const [, other] = /\/deny (\w+)/.exec(me.messages.findLast(({ buttons }) => buttons).text);
    await me.asks(`/approve ${other}, just this once`, /^Approved/);
    expect((await root.finished(first.id)).calls[0].error).toMatch(/denied: too risky/);
    const [made] = (await root.finished(second.id)).calls;
    expect(made.approvalReason).toBe('just this once');
    expect(JSON.stringify(await root.read(`/v1/audit/calls/${made.id}`))).toMatch(
      RegExp(`"name":"[^"]*${me.id}`),
    );

    await root.put(`/v1/devices/${telegram.surface.id}/mutes`, { kinds: ['approval'] });
    const muted = await ask({});
    await until(
      async () =>
        (await root.all(`/v1/devices/${telegram.surface.id}/deliveries`))[0].detail ===
        'Its kind is muted.',
    );
    await root.put(`/v1/devices/${telegram.surface.id}/mutes`, { kinds: [] });
    await root.post(`/v1/runs/${muted.id}/cancel`);
    await me.hasNoNews();
  });

  it('that the service refuses do not cost the chat the rest of the reply', async () => {
    const me = await paired();
    const refused = new Promise(
      (resolve) =>
        (telegram.refuses = ({ buttons }) => buttons && (resolve(buttons[0]), 'blocked')),
    );
    await me.writes(SAVE);
    await root.resolve((await refused).split(' ')[1], 'approve');
    await me.reads(/save succeeded/);
    telegram.refuses = () => undefined;
    await me.asks(SAVE, /Approval needed/);
    await me.asks('/deny facade is wrong', /^Denied|denied: facade is wrong/);
  });

  it('and questions of a child run reach the chat of its parent', async () => {
    const me = await paired();
    const task = `${call('conversation.ask_user', { question: 'Sure?' })}\n${SAVE}`;
    await me.asks(call('delegate.run', { agent: 'direct', task }), /^Sure\?$/);
    await me.asks('yes', /Approval needed: device.laptop.save/);
    await me.writes('/approve');
    await until(() =>
      me.messages.some(({ text }) => /delegate.run succeeded.*yes.*save succeeded/.test(text)),
    );
    expect(link.calls.at(-1).tool).toBe('save');
  });
});

describe('lost or stopped work', () => {
  it("is told to the principal's direct chat when a device answers late, and to no guest", async () => {
    const [me, guest] = [await paired(), await paired({ guest: true })];
    const slow = await root.newDevice('slow');
    const slowLink = await slow.attach(undefined, () => undefined);
    const session = await root.openSession({ agent: 'direct', title: 'From my desk' });
    const runId = await root.submit(session, call('device.slow.look'));
    const sent = await slowLink.gets('call');
    await root.expect(202, 'POST', `/v1/runs/${runId}/cancel`);
    await slowLink.gets('cancel');
    slowLink.reply(sent);
    await me.reads(
      /device.slow.look had ended. The outcome is "succeeded".\nConversation: From my/,
    );
    await guest.hasNoNews();
    expect(JSON.stringify(await root.all('/v1/audit/events?type=chat.*'))).not.toMatch(/my desk/);
  });

  it('is told when a schedule skips, and when a revocation pauses it and cancels its run', async () => {
    const me = await paired({ scopes: without('approval.read') });
    const phone = await root.newDevice('phone');
    await phone.expect(201, 'POST', '/v1/schedules', {
      title: 'Wake me',
      agent: 'direct',
      prompt: call('conversation.ask_user', { question: 'Awake?' }),
      cron: '* * * * * *',
      timeZone: 'UTC',
    });
    await me.reads(/^The schedule "Wake me" has skipped a run/);
    await root.revoke(phone);
    expect([(await me.reads()).text, (await me.reads()).text].sort()).toEqual([
      expect.stringMatching(/^A run was cancelled, because whoever began it was revoked/),
      expect.stringMatching(/^The schedule "Wake me" is paused/),
    ]);
  });
});

it('shows which memory an approval would erase and who quotes it, and stores neither', async () => {
  const [me, blind] = [await paired(), await paired({ scopes: without('session.read') })];
  const { id } = await root.expect(201, 'POST', '/v1/memories', {
    text: 'The gate code is tulip.',
  });
  const quoting = await root.openSession({ agent: 'direct', title: 'About the gate' });
  await root.say(quoting, call('memory.search', { query: 'gate' }));
  await root.say(await root.openSession({ agent: 'direct' }), call('memory.forget', { id }));
  await me.reads(
    new RegExp(
      `erases a note for good: The gate code is tulip.\n.*\nAbout the gate \\(${quoting.id}`,
    ),
  );
  expect((await blind.reads(/may not read the memory/)).text).not.toMatch(/gate/);
  await me.asks('/deny', /^Denied/);
  await me.asks(call('memory.forget', { id: 'no id' }), /There is no such memory/);
  expect(JSON.stringify(await root.all('/v1/audit/events?type=chat.*'))).not.toMatch(/tulip|gate/);
});

it('takes an empty reply for no answer, in the chat and in a parent run', async () => {
  await root.publish('mute', { engine: 'worker' });
  const key = { name: 'mute', roles: ['worker'], agent: 'mute' };
  const { token } = await root.expect(201, 'POST', '/v1/keys', key);
  const stopping = new AbortController();
  const serving = serveAgent(new Client(root.url, token), () => ({ text: ' ' }), stopping);
  cleanUp.add(() => (stopping.abort(), serving));

  const me = await paired();
  await me.asks(
    call('delegate.run', { agent: 'mute', task: 'Speak.' }),
    /failed.*without an answer/,
  );
  const session = await root.openSession({ agent: 'mute' });
  await me.asks(`/join ${session.id}`, /./);
  await me.asks('Speak.', /^The agent ended without a reply/);
});

it('drops what a sender writes too fast, and says so once', async () => {
  const me = await paired();
  await Promise.all(range(22).map(() => me.writes('/status')));
  await until(() => me.messages.length === 21);
  expect(me.messages.filter(({ text }) => /too fast/.test(text))).toHaveLength(1);
  expect(
    await root
      .all('/v1/audit/events?type=chat.reply_queued')
      .then((all) => all.filter(({ data }) => data.pairingId === me.pairing.id)),
  ).toHaveLength(20);
  const drops = new RegExp(`chatMessagesPerMinute.","sender":"${me.id}"`, 'g');
  await until(() => deployment.server.process.stderr.match(drops)?.length === 3);
  // A search of a chat's history takes whatever is not recorded as handled.
  const handled = await root.all('/v1/audit/events?type=chat.handled');
  expect(handled.filter(({ actor }) => actor.id === me.pairing.id)).toHaveLength(23);
  me.read = 21;
  await me.asks('/stop', /nothing to stop/);
});

it('is served by one node at a time, lets codes and idle sessions lapse, and ends when it is revoked', async () => {
  const { server } = deployment;
  const [me, lapsing] = [await paired(), telegram.person()];
  const { id } = await sessionAfterWriting(me);
  const surfaces = { telegram: { ...telegram.config, token: '${BOT_TOKEN}', agent: 'chat' } };
  writeFileSync(
    server.env.THROUGHLINE_CONFIG,
    stringify({ surfaces, limits: { ...QUIET, chatIdleSeconds: 1, pairingTtlSeconds: 1 } }),
  );
  const peer = await server.peer('all', {
    THROUGHLINE_CONFIG: server.env.THROUGHLINE_CONFIG,
    BOT_TOKEN: telegram.config.token,
  });
  expect((await sessionAfterWriting(me)).id).toBe(id);
  await server.process.stop();
  root = deployment.root = peer.root;

  const { code, expiresAt } = await root.expect(
    201,
    'POST',
    `/v1/devices/${telegram.surface.id}/pairing-codes`,
    { scopes: [] },
  );
  await until(() => Date.now() > Date.parse(expiresAt));
  await lapsing.asks(`/pair ${code}`, /expired/);
  await me.asks(call('conversation.ask_user', { question: 'Well?' }), /Well/);
  const session = await deployment.sessionOf(me);
  expect([session.id === id, telegram.mostPolls]).toEqual([false, 1]);

  await root.revoke(telegram.surface);
  expect((await root.finished(session.activeRunId)).status).toBe('CANCELLED');
  await until(() => telegram.polls === 0 && /surface is revoked/.test(peer.process.stderr));
  expect((await deployment.pairings(telegram)).filter(({ status }) => status === 'active')).toEqual(
    [],
  );
});
