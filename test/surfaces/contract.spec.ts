import sharp from 'sharp';
import { call, without } from '../support/api';
import { Deployment } from '../support/channels/deployment';
import { MailService } from '../support/channels/mail';
import { SlackService, USUAL_SCOPES } from '../support/channels/slack';
import { REFUSALS, TelegramService } from '../support/channels/telegram';
import { cleanUp } from '../support/cleanup';
import { run } from '../support/processes';
import { isExpected } from '../support/programs';
import { range, until } from '../support/until';

const hasMail = isExpected('dovecot');
const KINDS = ['telegram', 'slack', ...(hasMail ? ['email'] : [])];
const MESSAGES_PER_MINUTE = 10;
const services = {};
let deployment, root, link;

beforeAll(async () => {
  services.telegram = await TelegramService.start();
  services.slack = await SlackService.start();
  if (hasMail) services.email = await MailService.start();
  deployment = await Deployment.start(services, { chatMessagesPerMinute: MESSAGES_PER_MINUTE });
  root = deployment.root;
  link = await deployment.laptop.attach();
});

const SAVE = call('device.laptop.save', { path: 'notes.txt' });
const QUESTION = call('conversation.ask_user', { question: 'Which colour?' });
const TOOLS = /conversation.ask_user \(read\)/;
const NOTES = { name: 'notes.txt', type: 'text/plain', data: Buffer.from('Milk') };
const picture = async (name, width = 8) => {
  const create = { width, height: 8, channels: 3, background: 'red' };
  return { name, type: 'image/png', data: await sharp({ create }).png().toBuffer() };
};
const paired = (kind, ...more) => deployment.paired(services[kind], ...more);
const everything = async () => JSON.stringify(await root.all('/v1/audit/events'));

/** Waits until nothing of an earlier test is left to be written to the log. */
async function quiet() {
  for (const { surface } of Object.values(services)) await root.presenceBecomes(surface, 'online');
  const owed =
    'select from throughline.replies union all select from throughline.outbox where notice is not null';
  await until(
    async () =>
      (await deployment.server.ready()) && (await deployment.server.query(owed)).length === 0,
  );
}

// This reads the whole log, which is quickest while it is short.
it.each(KINDS)(
  'tells a stranger in %s once, and stores nothing until a code is right',
  async (kind) => {
    const service = services[kind];
    await quiet();
    const code = await deployment.code(service);
    const before = await everything();
    const [stranger, other] = [service.person(), service.person()];
    await stranger.asks('let me in', /only those who are paired/);
    await stranger.writes('please');
    await stranger.asks('/pair 0000-0000-0000', /wrong, used or expired/);
    expect(await everything()).toBe(before);

    await stranger.asks(`/PAIR ${code.toLowerCase().replace('-', ' ')}`, /You are paired/);
    await other.asks(`/pair ${code}`, /wrong, used or expired/);
    const { id, ...pairing } = (await deployment.pairings(service)).at(-1);
    expect(pairing).toMatchObject({
      sender: { id: stranger.id },
      guest: false,
      status: 'active',
    });
    await root.expect(200, 'POST', `/v1/pairings/${id}/revoke`);
  },
);

for (const kind of ['telegram', 'slack', 'email']) {
  (kind !== 'email' || hasMail ? describe : describe.skip)(kind, () => {
    let service;
    beforeEach(() => (service = services[kind]));
    afterEach(() => (service.refuses = () => undefined));

    it('handles a message once, however often it comes and whenever the connection drops', async () => {
      const me = await paired(kind);
      const letter = await me.writes('/tools');
      await me.reads(TOOLS);
      await service.deliver(letter);
      service.drop();
      await service.deliver(letter);
      await me.asks('a <b> & c', /direct agent/);
      const origin = { kind: 'pairing', id: me.pairing.id };
      expect(await deployment.said(await deployment.sessionOf(me))).toMatchObject([
        { content: '/tools', trust: 'USER', origin },
        { content: 'a <b> & c', trust: 'USER', origin },
      ]);
    });

    it('shows an approval whole, keeps a message meanwhile, and takes a decision only from somebody entitled', async () => {
      const [me, reader] = [
        await paired(kind),
        await paired(kind, { scopes: without('approval.resolve') }),
      ];
      const calls = link.calls.length;
      const approval = await me.asks(
        SAVE,
        /^Approval needed: device.laptop.save\n{\n {2}"path": "notes.txt"\n}/,
      );
      expect(
        (await reader.reads(/Approval needed[^]*on a device that may/)).buttons,
      ).toBeUndefined();
      await me.asks('hurry', /^I will read that once the approval is decided/);
      await reader.decides({ ...approval, to: reader.id }, 'approve');
      await reader.reads(/needs the scope approval.resolve/);
      expect(link.calls).toHaveLength(calls);

      await me.decides(approval, 'approve');
      const texts = [(await me.reads()).text, (await me.reads()).text].sort();
      expect(texts).toEqual(['Approved.', expect.stringMatching(/save succeeded/)]);
      await me.decides(approval, 'deny');
      await me.reads(/already approved/);
      expect(link.calls).toHaveLength(calls + 1);
    });

    it('sends a long reply whole and in order, goes on where it failed, and keeps it text', async () => {
      const me = await paired(kind);
      const model = await deployment.useModel();
      const hostile = '@everyone <!channel> <b>*bold*</b> /approve now\nBcc: thief@else.test\n';
      const reply = `${hostile}${range(900)
        .map((n) => `line ${n} <&>`)
        .join('\n')}${'😀'.repeat(3000)}.`;
      const refusals = [kind === 'email' ? 'broken' : undefined, 'throttled', undefined, 'broken'];
      service.refuses = () => refusals.shift();
      await me.writes('tell me all');
      (await model.next()).text(reply).finish();
      const parts = [];
      const shown = reply.replace('*bold*', 'bold');
      while (parts.join('').length < shown.length) {
        const message = await me.reads();
        service.assertIsText(message);
        parts.push(message.text);
      }
      expect(parts.join('')).toBe(shown);
      await me.hasNoNews();
    });

    it("shows the model a message's pictures and files at once, and its Markdown as formatting", async () => {
      const me = await paired(kind);
      const model = await deployment.useModel();
      const files = [await picture('a.png'), await picture('b.png'), NOTES];
      await me.writes('What are these?', { files });
      const request = await model.next();
      expect([request.said, request.images.length]).toEqual(['What are these?', 2]);
      expect(request.beside.attachments[2]).toMatchObject({ name: 'notes.txt', text: 'Milk' });
      request.text('# Two\n\n- **red** squares, see [this](https://x.test/?a=1&b=2)').finish();
      const reply = await me.reads();
      expect(reply.text).toBe('Two\n\n• red squares, see this (https://x.test/?a=1&b=2)');
      expect(service.boldIn(reply)).toEqual(['Two', 'red']);
      service.assertIsText(reply);
      const { id, taint } = await deployment.sessionOf(me);
      expect(taint.trust).toBe('EXTERNAL_UNTRUSTED');
      expect(await root.all(`/v1/artifacts?sessionId=${id}`)).toHaveLength(3);
    });

    it('sends the files that the agent makes, and names one that the service refuses', async () => {
      const me = await paired(kind);
      await me.asks('/mode auto', /is now auto/);
      const create = call('artifact.create', { name: 'plan.md', text: '# Plan' });
      const reply = await me.asks(create, /create succeeded/);
      const { files } = kind === 'email' ? reply : await me.reads(/^$/);
      expect(files).toEqual([{ name: 'plan.md', data: Buffer.from('# Plan') }]);

      service.refuses = ({ files }) => (files.length > 0 ? 'tooLarge' : undefined);
      const refused = await me.asks(create, /create succeeded/);
      const { text } = kind === 'email' ? refused : await me.reads();
      expect(text).toMatch(/I could not send plan.md here/);
    });

    it('brings a reminder to where it was asked for, with its question, and goes on from it', async () => {
      const me = await paired(kind);
      const mail = { subject: 'Re: Remind me', references: ['<asked@people.test>'] };
      const { session, message } = await deployment.scheduleFrom(me, QUESTION, { mail });
      expect(message.text).toMatch(/Which colour\?$/);
      if (kind === 'email') expect(message.raw.subject).toBe('Re: Remind me');
      const reminder = await me.asks('blue', /"answer":"blue"/, { mail });
      await me.writes('Snooze that', { inReplyTo: reminder });
      const said = await until(async () => (await deployment.said(session))[1]);
      expect(said).toMatchObject({ content: expect.stringMatching(/Snooze that$/), trust: 'USER' });
    });

    it('gives up on a reply that can never arrive', async () => {
      const me = await paired(kind);
      service.refuses = ({ text }) => (TOOLS.test(text) ? 'blocked' : undefined);
      const givenUp = async () =>
        (await root.all('/v1/audit/events?type=chat.reply_ended')).filter(
          ({ data }) => data.outcome === 'undeliverable',
        ).length;
      const before = await givenUp();
      await me.writes('/tools');
      await until(async () => (await givenUp()) > before);
      await me.hasNoNews();
    });
  });
}

describe('the ingress, which is the same for every channel,', () => {
  it('takes a plain reply as the answer to a question, once', async () => {
    const me = await paired('telegram');
    await me.asks(QUESTION, /^Which colour\?$/);
    const letter = await me.writes('blue');
    await me.reads(/"answer":"blue"/);
    await services.telegram.deliver(letter);
    await me.hasNoNews();
  });

  it("marks a guest's words, and sends a guest's approval to the principal alone", async () => {
    const [me, guest] = [await paired('telegram'), await paired('telegram', { guest: true })];
    await guest.asks(SAVE, /^I am waiting for an approval.$/);
    const approval = await me.reads(/^Approval needed for a guest: device.laptop.save/);
    await guest.decides({ ...approval, to: guest.id }, 'approve');
    await guest.reads(/A guest cannot approve/);
    await me.decides(approval, 'deny');
    await me.reads(/^Denied.$/);
    await guest.reads(/save denied/);
    const session = await deployment.sessionOf(guest);
    expect(session).toMatchObject({ tainted: true, taint: { trust: 'GUEST' } });
  });

  it('cancels the run of a revoked pairing, which is a stranger from then on', async () => {
    const me = await paired('telegram');
    await me.asks(SAVE, /Approval needed/);
    const { activeRunId } = await deployment.sessionOf(me);
    await root.expect(200, 'POST', `/v1/pairings/${me.pairing.id}/revoke`);
    await me.asks('/approve', /only those who are paired/);
    expect((await root.finished(activeRunId)).status).toBe('CANCELLED');
  });

  it("sends a group's approval to the principal in private", async () => {
    const me = await paired('telegram');
    const room = services.telegram.room();
    await me.asks(SAVE, /^I am waiting for an approval.$/, { room });
    await me.reads(/Approval needed/);
    await me.asks('/approve', /^Approved.$/);
    await room.reads(/save succeeded/);
  });
});

it.each(['telegram', 'slack'])(
  'takes all of a backlog in %s that was written at a normal pace',
  async (kind) => {
    const me = await paired(kind);
    const anHourAgo = Math.floor(Date.now() / 1000) - 3600;
    const count = MESSAGES_PER_MINUTE + 2;
    await Promise.all(range(count).map((n) => me.writes('/help', { sentAt: anHourAgo + 10 * n })));
    for (const pattern of Array(count).fill(/^Write to me as/)) await me.reads(pattern);
  },
);

describe.each(['telegram', 'slack'])('rooms in %s', (kind) => {
  it('give each participant of a group a session, and a thread one for all', async () => {
    const [me, guest] = [
      await paired(kind),
      await paired(kind, { guest: true, scopes: ['session.write', 'run.write'] }),
    ];
    const [group, thread] = [services[kind].room(), services[kind].room(77)];
    const ids = [];
    for (const room of [group, thread]) {
      const { text } = await guest.asks('/tools', TOOLS, { room });
      expect(text).not.toMatch(/laptop/);
      await me.asks('/tools', TOOLS, { room });
      for (const person of [me, guest]) ids.push((await deployment.sessionOf(person, { room })).id);
    }
    expect(new Set(ids).size).toBe(3);
    expect(await deployment.said({ id: ids[3] })).toMatchObject([
      { trust: 'GUEST' },
      { trust: 'USER' },
    ]);
    for (const id of ids) expect((await root.stream(`session-${id}`))[0].data.shared).toBe(true);
    await me.asks('/sessions', /in a direct chat/, { room: group });
  });
});

describe.each(['telegram', 'slack'])('%s', (kind) => {
  let service;
  beforeEach(() => (service = services[kind]));
  afterEach(() => (service.refuses = () => undefined));

  it('takes an edit of the last message as a fork, again and again, and of no other', async () => {
    const me = await paired(kind);
    const first = await me.writes('first');
    await me.reads(/direct agent/);
    const letter = await me.writes('secnod');
    await me.reads(/direct agent/);
    await me.asks('second', /direct agent/, { edits: letter });
    await service.deliver(await me.writes('/tools', { edits: letter }));
    await me.reads(TOOLS);
    await me.asks('frist', /only of your last request/, { edits: first });
    await me.asks('/new', /never of a command/, { edits: letter });
    const fork = await deployment.sessionOf(me);
    expect(await deployment.said(fork)).toMatchObject([
      { content: 'first' },
      { content: '/tools' },
    ]);
    expect(await root.all(`/v1/sessions?familyId=${fork.familyId}`)).toHaveLength(3);
  });

  it('answers in the room when its thread is gone, and plainly when its formatting is refused', async () => {
    const me = await paired(kind);
    const model = await deployment.useModel();
    const room = service.room(9);
    await me.writes('hello', { room });
    service.deletedTopics.add(room.id);
    service.refuses = ({ raw }) => (/bold/.test(JSON.stringify(raw)) ? 'formatting' : undefined);
    (await model.next()).text('**Hello** @all').finish();
    const reply = await until(() => service.sent.find(({ to }) => `${to} 9` === room.id));
    expect(reply.text).toBe('Hello @all');
    service.assertIsText(reply);
  });

  it('tells the sender and the agent of a file that it cannot fetch', async () => {
    const me = await paired(kind);
    const files = [{ ...NOTES, bytes: 30_000_000, isWithheld: true }];
    await me.asks('Read this', /^The file was not taken. .*(over 20 MB|does not give)/, { files });
    await me.reads(/direct agent/);
    const [said] = await deployment.said(await deployment.sessionOf(me));
    expect(said.content).toMatch(/^Read this\n\n\[About this message: The file was not taken/);
    expect(said.attachments).toBeUndefined();
  });
});

describe('Telegram', () => {
  it('follows a group to its new id, and answers in private once the bot is removed', async () => {
    const { telegram } = services;
    const me = await paired('telegram');
    const [room, moved] = [telegram.room(), telegram.room()];
    telegram.migrated.set(room.id, moved.id);
    await me.writes('/tools', { room });
    await moved.reads(TOOLS);
    cleanUp.add(() => (telegram.refuses = () => undefined));
    telegram.refuses = ({ to }) => (to === moved.id ? 'kicked' : undefined);
    await me.writes('/tools', { room: moved });
    await me.reads(/where I cannot post/);
    await me.reads(TOOLS);
  });

  it('sends a picture as a photo, and as a document if Telegram refuses its shape', async () => {
    const me = await paired('telegram');
    for (const [width, field] of [
      [8, 'photo'],
      [400, 'document'],
    ]) {
      const { data } = await picture('a.png', width);
      const { body } = await root.post('/v1/artifacts?name=a.png', data, {
        'content-type': 'image/png',
      });
      await me.asks(call('artifact.send', { id: body.id }), /send succeeded/);
      expect((await me.reads(/^$/)).raw[field]).toEqual({ name: 'a.png', data });
    }
  });

  it('is offline while another program polls, and outlasts a 429 and ids that start again', async () => {
    const { telegram } = services;
    const me = await paired('telegram');
    const detachments = async () =>
      (await root.stream(`device-${telegram.surface.id}`)).filter(
        ({ type }) => type === 'device.detached',
      ).length;
    const before = await detachments();
    telegram.pollFailures.push(REFUSALS.conflict, REFUSALS.throttled);
    telegram.news.notify();
    await until(async () => telegram.pollFailures.length === 0 && (await detachments()) > before);
    await root.presenceBecomes(telegram.surface, 'online');
    telegram.firstUpdateId = 0;
    await me.hasNoNews();
    expect(deployment.server.process.stderr).toMatch(/Another program polls/);
  });

  it('ignores bots, and commands for them', async () => {
    const me = await paired('telegram');
    const message = {
      message_id: 1,
      chat: { id: Number(me.id), type: 'private' },
      from: { id: Number(me.id) },
    };
    for (const more of [
      { text: '/status@other_bot' },
      { text: '/status', from: { ...message.from, is_bot: true } },
      { pinned_message: {} },
    ])
      await services.telegram.update((services.telegram.serial += 1), {
        message: { ...message, ...more },
      });
    await me.hasNoNews();
  });
});

describe('Slack', () => {
  it('takes its slash command, ignores its own echo, and connects anew when asked to', async () => {
    const { slack } = services;
    const me = await paired('slack');
    const event = {
      type: 'message',
      channel: me.id.replace('U', 'D'),
      user: me.id,
      ts: '1.1',
      text: '/status',
    };
    for (const more of [{ bot_id: 'B1' }, { subtype: 'message_changed' }, { channel: 'C1' }])
      await slack.envelope('events_api', { event: { ...event, ...more } });
    const [old] = slack.sockets.clients;
    slack.tell({ type: 'disconnect', reason: 'refresh_requested' });
    await until(() => !slack.sockets.clients.has(old));
    await me.asks('help', /^Write to me as/, { isCommand: true });
  });

  describe('after an outage', () => {
    const saidBy = async (person) =>
      (await deployment.said(await deployment.sessionOf(person))).map(({ content }) => content);
    const tsOf = ({ serial }) => services.slack.times.get(serial);

    it('takes what was missed, in order and once, and nothing from before the pairing', async () => {
      const { slack } = services;
      const [me, stranger] = [slack.person(), slack.person()];
      const oldThread = tsOf(await me.writes('too early'));
      await me.reads(/only those who are paired/);
      await paired('slack', {}, me);
      await me.asks('handled', /direct agent/);
      const refusals = [undefined, 'throttled'];
      slack.refusesHistory = () => refusals.shift();
      let repeated;
      await slack.duringOutage(async () => {
        await stranger.writes('not paired');
        repeated = await me.writes('first');
        await me.writes('second <&>', { thread: oldThread });
        // These put the first message on the second page.
        for (const n of range(15)) slack.keepReply(me.id, `news ${n}`);
        await me.writes('third');
      });
      await Promise.all([me.writes('/help'), slack.deliver(repeated)]);
      await until(() => me.messages.length === me.read + 3);
      await until(() => slack.sent.some(({ to }) => to === `${me.id} ${oldThread}`));
      me.read += 3;
      expect(refusals).toEqual([]);

      slack.drop();
      expect(await saidBy(me)).toEqual([
        'handled',
        'first',
        "[In reply to the sender's own message]\n> too early\n\nsecond <&>",
        'third',
      ]);
      expect(stranger.messages).toEqual([]);
    });

    it('finds the chat of somebody who has only used the slash command, or says which scope it lacks', async () => {
      const { slack } = services;
      const me = slack.person();
      await me.asks(`pair ${await deployment.code(slack, { guest: true })}`, /paired/, {
        isCommand: true,
      });
      cleanUp.add(() => (slack.scopes = USUAL_SCOPES));
      slack.scopes = ['im:history'];
      await slack.duringOutage(() => me.writes('/help'));
      await until(() => /scopes im:history and im:write/.test(deployment.server.process.stderr));
      slack.scopes.push('im:write');
      slack.drop();
      await me.reads(/^Write to me as/);
    });

    it('takes no missed message for the answer to what was asked after it', async () => {
      const { slack } = services;
      const [me, other] = [await paired('slack'), await paired('slack', { guest: true })];
      const calls = link.calls.length;
      await slack.duringOutage(async () => {
        for (const text of [QUESTION, 'Are you there?']) await other.writes(text);
        for (const text of [SAVE, 'Are you there?', '/approve']) await me.writes(text);
      });
      const isTold = (person, pattern) => person.messages.some(({ text }) => pattern.test(text));
      await until(() => isTold(other, /reached me late/) && isTold(other, /Which colour/));
      await until(
        () => isTold(me, /reached me late|No such approval/) && isTold(me, /will read that once/),
      );
      expect(link.calls).toHaveLength(calls);
    });
  });

  it("gives the agent the thread in which it is mentioned, as others' words, and only once", async () => {
    const { slack } = services;
    const me = await paired('slack');
    const thread_ts = slack.now();
    const room = slack.room(thread_ts);
    const [channel] = room.id.split(' ');
    slack.keep({ channel, user: 'U1', ts: thread_ts, text: 'The build is red' });
    slack.keep({ channel, user: 'U2', ts: slack.now(), thread_ts, text: 'Since Monday' });
    await me.asks('Sum this up', /direct agent/, { room });
    await me.asks('Thanks', /direct agent/, { room });
    expect(await deployment.said(await deployment.sessionOf(me, { room }))).toMatchObject([
      {
        content: expect.stringMatching(
          /"@U1"]\n> The build is red\n[^]*> Since Monday\n\nSum this/,
        ),
        trust: 'EXTERNAL_UNTRUSTED',
      },
      { content: 'Thanks', trust: 'USER' },
    ]);
  });

  it("joins a public channel for the agent's answer and for nothing else, and names a scope that it lacks", async () => {
    const { slack } = services;
    const me = await paired('slack');
    cleanUp.add(() => (slack.scopes = USUAL_SCOPES));
    slack.scopes = ['im:history', 'im:write', 'channels:join'];
    const there = { room: slack.room(), isCommand: true };
    await slack.person().asks('tools', /only those who are paired/, there);
    expect((await me.asks('help', /^Write to me as/, there)).onlyFor).toBe(me.id);
    expect((await me.asks('tools', TOOLS, there)).onlyFor).toBeUndefined();
    await me.asks('', /needs the scope files:read/, { files: [NOTES] });
  });

  const REDIRECTED = /^\(In answer to .* where I cannot post\)\n/;

  it.each(['room', 'privateRoom'])(
    'answers the commands of strangers and users in a %s that the bot has not joined',
    async (kind) => {
      const { slack } = services;
      const [me, there] = [slack.person(), { room: slack[kind](), isCommand: true }];
      const answers = [
        await me.asks('status', /only those who are paired/, there),
        await me.asks(`pair ${await deployment.code(slack, { guest: true })}`, /paired as/, there),
        await me.asks('help', /^Write to me as/, there),
        await me.asks('tools', TOOLS, there),
      ];
      for (const answer of answers) {
        slack.assertIsText(answer);
        expect(answer.onlyFor).toBe(me.id);
      }
      await me.asks('/help', /^Write to me as/, { room: there.room });
      expect((await me.asks('help', /^Write to me as/, there)).onlyFor).toBeUndefined();
    },
  );

  it("asks for such a command's approval in private, and answers there when Slack ends the response URL", async () => {
    const { slack } = services;
    const me = await paired('slack');
    const there = { room: slack.room(), isCommand: true };
    await me.asks(SAVE, /^I am waiting for an approval.$/, there);
    await me.decides(await me.reads(/^Approval needed/), 'approve');
    await me.reads(/^Approved.$/);
    await there.room.reads(/save succeeded/);

    await me.asks(SAVE, /^I am waiting for an approval.$/, there);
    const [id] = (await me.reads(/^Approval needed/)).buttons[0].match(/apr_\w+/);
    for (const command of slack.commands.values()) command.issuedAt = 0;
    await root.resolve(id, 'approve');
    expect((await me.reads(REDIRECTED)).text).toMatch(/save succeeded/);
  });

  it('goes on in the direct chat with an answer that has more parts than a response URL takes', async () => {
    const { slack } = services;
    const me = await paired('slack');
    const model = await deployment.useModel();
    const room = slack.room();
    const reply = `${range(2000).join(' <&> ')}.`;
    await me.writes('tell me all', { room, isCommand: true });
    (await model.next()).text(reply).finish();
    await until(() => me.messages.at(-1).text.endsWith('1999.'));
    const parts = [...room.messages, ...me.messages.slice(me.read)];
    expect(room.messages).toHaveLength(5);
    expect(parts.map(({ text }) => text.replace(REDIRECTED, '')).join('')).toBe(reply);
  });

  it('answers in the direct chat once the bot is removed from a channel', async () => {
    const { slack } = services;
    const me = await paired('slack');
    const room = slack.room();
    await me.asks(SAVE, /^I am waiting for an approval.$/, { room });
    const [id] = (await me.reads(/^Approval needed/)).buttons[0].match(/apr_\w+/);
    slack.joined.delete(room.id);
    await root.resolve(id, 'deny');
    expect((await me.reads(REDIRECTED)).text).toMatch(/save denied/);
  });
});

(hasMail ? describe : describe.skip)('mail', () => {
  it('keeps a session for each thread, answers within it, and leaves out quoted history', async () => {
    const me = await paired('email');
    const fresh = {
      subject: 'A secret plan',
      references: [],
      inReplyTo: undefined,
      replyTo: 'thief@else.test',
    };
    const answer = await me.asks('What now?', /direct agent/, { mail: fresh });
    expect(answer.raw).toMatchObject({
      subject: 'Re: A secret plan',
      inReplyTo: `<${services.email.serial}@people.test>`,
    });
    await me.asks(
      `Thanks\n\nOn 1 Jan 2030 at 10:00, <assistant@home.test> wrote:\n${answer.text.replace(/^/gm, '> ')}`,
      /direct agent/,
      { inReplyTo: answer },
    );
    const session = await deployment.sessionOf(me, { inReplyTo: answer });
    expect(await deployment.said(session)).toMatchObject([
      { content: 'A secret plan\n\nWhat now?' },
      { content: 'Thanks' },
    ]);
    await me.asks('/status', /no conversation here/);

    await root.expect(204, 'DELETE', `/v1/sessions/${session.id}`);
    expect(JSON.stringify(await root.all('/v1/audit/events?type=chat.*'))).not.toMatch(
      /secret plan|What now/,
    );
  });
});

it('rebuilds the askers, pairings, replies and outbox of all that to the same rows', async () => {
  const me = await paired('telegram');
  await me.asks(QUESTION, /colour/);
  await until(
    async () =>
      (await deployment.server.query('select from throughline.outbox where notice is not null'))
        .length === 0,
  );
  for (const table of ['askers', 'deliveries', 'outbox', 'pairings', 'replies'])
    expect(await deployment.server.query(`select from throughline.${table}`)).not.toEqual([]);
  expect(await run(['projections', 'verify'], deployment.server.env)).toMatchObject({ code: 0 });
});

describe('when the core is killed between receiving and answering', () => {
  it('gives each message one run and one reply, and its buttons still work', async () => {
    const { server } = deployment;
    const kinds = Object.keys(services);
    const approver = await paired('telegram');
    const approval = await approver.asks(SAVE, /Approval needed/);
    const model = await deployment.useModel();
    const people = [];
    for (const kind of kinds) {
      const person = await paired(kind, { scopes: without('approval.read') });
      people.push({ kind, person, letter: await person.writes(`hello from ${kind}`) });
      await model.next();
    }

    // These are submitted, but the record of that cannot be stored. Only Telegram repeats its one.
    const halfway = await paired('telegram', { scopes: without('approval.read') });
    const forgotten = await paired('slack', { scopes: without('approval.read') });
    const isOnPostgres = !server.env.EVENTSTORE_URL;
    const query = (text) => isOnPostgres && server.query(text);
    cleanUp.add(() => query('drop function if exists refuse cascade'));
    await query(`
      create function refuse() returns trigger language plpgsql as $$ begin raise sqlstate '53000'; end $$;
      create trigger refuse before insert on throughline.events
        for each row when (new.type = 'chat.handled') execute function refuse()`);
    const steered = people.find(({ kind }) => kind === 'slack').person;
    const steering = steered.writes('and this too');
    const messages = () => root.all('/v1/audit/events?type=message.added');
    await until(async () => /and this too/.test(JSON.stringify(await messages())));
    const confirmed = halfway.writes('hello halfway');
    await model.next();
    const abandoned = forgotten.writes('hello and goodbye');
    await model.next();
    await server.process.stop('SIGKILL');
    const { unacknowledged } = services.slack;
    unacknowledged.delete([...unacknowledged.keys()].at(-1));
    await query('drop function refuse cascade');
    await server.boot();

    await Promise.all([
      confirmed,
      abandoned,
      steering,
      ...people.map(({ kind, letter }) => kind !== 'telegram' && services[kind].deliver(letter)),
    ]);
    for (const _ of range(kinds.length + 2)) (await model.next()).text('Once.').finish();
    for (const person of [halfway, forgotten, ...people.map((it) => it.person)]) {
      expect((await person.reads(/^Once.$/)).raw.subject).toBe(
        person.service === services.email ? 'Re: Plans' : undefined,
      );
      const said = await deployment.said(await deployment.sessionOf(person));
      expect(said).toHaveLength(person === steered ? 2 : 1);
    }
    await approver.decides(approval, 'deny');
    await until(() => approver.messages.some(({ text }) => text === 'Denied.'));
    expect(server.process.stderr + (await everything())).not.toMatch(/stand-in-secret/);
  });
});
