import { chain } from '#libs/eventing';
import { call } from '../support/api';
import { itInBrowser, openBrowser } from '../support/browser';
import { zipWith } from '../support/documents';
import { silence, tool } from '../support/fake-device';
import { FakeModel } from '../support/fake-model';
import { imagePart } from '../support/mcp';
import { attach } from '../support/models/deployment';
import { Relay } from '../support/ports';
import { isExpected } from '../support/programs';
import { Server } from '../support/server';
import { openLog } from '../support/stores';
import { range, until } from '../support/until';
import {
  DESKTOP,
  PHONE,
  Visitor,
  inspectBoth,
  onEach,
  withServiceWorker,
} from '../support/visitor';

const TOOLS = [tool('read_file', 'read'), tool('write_file', 'write')];
const NOTE = { path: 'notes/trip.md', content: 'Train at 09:12, platform 4.' };

let browser, model, server, owner;
beforeAll(async () => {
  if (!isExpected('chromium')) return;
  model = await FakeModel.start();
  const models = { 'compatible/test/model': { price: { input: 3, output: 15 } } };
  [browser, server] = await Promise.all([
    openBrowser(),
    Server.start({ env: model.env, config: { models } }),
  ]);
  await server.root.publish('plain', { engine: 'direct' });
});
beforeEach(async () => (owner = await server.newOwner()));

const sideBySide = (more = {}) =>
  onEach([PHONE, DESKTOP], (shape) => Visitor.signIn(browser, shape, owner, more));
const reply = ({ page }) => page.locator('.reply').last();

async function inSession(visitors, terms = {}) {
  const session = await owner.openSession(terms);
  await onEach(visitors, (it) => it.go(`sessions/${session.id}`));
  return session;
}

/** Only the first text is run. The others get copies of its events, which is far cheaper. */
async function sayAll(session, [first, ...others]) {
  const { id: runId } = await owner.say(session, first);
  const stream = `session-${session.id}`;
  const events = await server.root.stream(stream);
  const turn = events
    .filter(({ data }) => data.runId === runId)
    .map(({ id: _, stream, revision, position, hash, prevHash, ...draft }) => draft);
  const copies = others.flatMap((text, n) => {
    // A run's id holds the revision at which it begins.
    const id = runId.replace(/_\d+_(?=[^_]+$)/, `_${events.length + n * turn.length}_`);
    return JSON.parse(JSON.stringify(turn).replaceAll(runId, id).replaceAll(first, text));
  });
  const last = events.at(-1);
  await (await openLog(server.env)).append(chain(stream, last, copies), last.revision);
}

itInBrowser('streams a reply to both, through a reload, a lost connection and a stop', async () => {
  const relay = await Relay.to(server.url);
  const [phone, desktop] = await Promise.all([
    Visitor.signIn(browser, PHONE, owner, { via: relay }),
    Visitor.signIn(browser, withServiceWorker(DESKTOP), owner),
  ]);
  const both = [phone, desktop];
  await onEach(both, (it) => it.sees('No conversations yet'));
  await inspectBoth(both, 'no-conversations');

  await phone.follow('New conversation');
  await phone.role('radio', 'Auto').check();
  await phone.inspect('new-conversation');
  await phone.say('Plan my trip');
  await desktop.follow('Plan my trip');
  await desktop.sees(/Auto mode[^]*Plan my trip\s+Phone\s+[\d:]+/);

  const first = (await model.next()).text('Take the **early** train');
  await onEach(both, (it) => it.sees(/^Take the early train$/, reply(it).locator('.markdown')));
  expect(await reply(desktop).locator('strong').innerText()).toBe('early');

  await desktop.role('textbox', 'Message').fill('half a thought');
  await desktop.page.reload();
  await desktop.sees('Take the early train', reply(desktop));
  expect(await desktop.role('textbox', 'Message').inputValue()).toBe('half a thought');

  relay.set('down');
  await phone.sees('Reconnecting');
  first.text(', then walk');
  await desktop.sees('train, then walk', reply(desktop));
  await phone.inspect('disconnected');
  relay.set('up');
  await phone.sees('train, then walk', reply(phone));
  first
    .text(
      '.\n\n| Leg | Leaves |\n| - | - |\n| Train | 09:12 |\n\n1. Ticket\n2. Lunch\n\n```sh\necho packed\n```',
    )
    .finish();
  await onEach(both, async (it) => {
    await it.role('button', 'Retry').waitFor();
    await it.role('cell', '09:12').waitFor();
    expect(await it.page.getByText('early').count()).toBe(1);
    await it.page.getByText('Reconnecting').waitFor({ state: 'hidden' });
  });
  await inspectBoth(both, 'conversation');

  await desktop.role('textbox', 'Message').press('Enter');
  const second = (await model.next()).text('On and on');
  await phone.sees('On and on');
  await phone.press('Stop');
  await desktop.sees(/half a thought[^]*On and on\s+Stopped\./);
  await until(() => second.closed);

  await desktop.press('About this conversation');
  await desktop.inspect('about-a-conversation');
  await desktop.press('Delete…');
  await desktop.press('Delete');
  await phone.sees('No such conversation');
  await desktop.sees('No conversations yet');

  await onEach(both, async (it) => {
    await it.follow('Operations');
    await it.sees(/compatible\/test\/model\s+[\d.Kk]+\s+0\.\d+\s+2/);
    await it.page.getByRole('figure', { name: 'Tokens by day' }).getByRole('img').first().waitFor();
  });
  await inspectBoth(both, 'usage');
});

itInBrowser(
  'approves on the phone while the desktop watches, waits for the laptop, and asks a question',
  async () => {
    const laptop = await owner.newDevice('laptop');
    await (await laptop.attach(TOOLS)).leave();
    await owner.presenceBecomes(laptop, 'offline');
    const [phone, desktop] = await sideBySide();
    await phone.follow('Approvals');
    await phone.sees('Nothing is waiting');
    await phone.inspect('no-approvals');
    await desktop.say('Note the train on my laptop');

    (await model.next()).text('I will write it down.').call('write_file', NOTE).finish();
    await phone.sees(
      /device\.laptop\.write_file[^]*notes\/trip\.md[^]*platform 4\.\s+Where\s+laptop\s+Asked by\s+Desk[^]*Expires\s+in \d+ /,
    );
    await phone.sees('Its device is asleep');
    await desktop.sees(/Needs approval[^]*Asks first \(mode\)[^]*Its device is asleep/);
    await Promise.all([phone.inspect('approvals'), desktop.inspect('call')]);
    const inbox = await desktop.newTab(`${server.url}/#/approvals`);
    await inbox.getByRole('button', { name: 'Approve' }).waitFor();

    await phone.press('Approve');
    await desktop.sees('Approved by Phone', inbox.locator('main'));
    await inbox.close();
    await desktop.sees(/Approved by Phone[^]*Waiting for laptop to come online/);
    await phone.follow('Note the train');
    await phone.sees('Waiting for laptop');
    await phone.inspect('call');

    const link = await laptop.attach(TOOLS, silence);
    const call = await link.gets('call');
    link.send({ type: 'progress', callId: call.callId, text: 'halfway' });
    await desktop.sees(/Running[^]*halfway/);
    link.reply(call, { ok: true, output: { bytes: 27 } });
    await desktop.sees(/Succeeded[^]*Result\s+Untrusted\s+bytes\s+27/);

    (await model.next()).call('ask_user', { question: 'Window or aisle?' }).finish();
    await onEach([phone, desktop], (it) => it.sees('Window or aisle?'));
    await inspectBoth([phone, desktop], 'question');
    await phone.fill('Your answer', 'Window');
    await phone.press('Send');
    const third = await model.next();
    expect(JSON.stringify(third.results)).toContain('Window');
    third.call('write_file', NOTE).finish();
    await desktop.page.getByText('Give a reason').click();
    await desktop.fill('Reason', 'Once is enough');
    await desktop.press('Deny');
    await phone.sees(/Denied by Desk\s+Once is enough/);
    (await model.next()).refuse(402, 'out of credit');
    await phone.sees(/The run failed\..*out of credit/);
    expect(link.calls).toMatchObject([{ arguments: NOTE }]);

    await (await owner.newDevice('tablet')).attach(TOOLS);
    await desktop.sees('new tools on tablet');
    await desktop.press('Use them here');
    await phone.press('About this conversation');
    await phone.sees('device.tablet.read_file');
    await phone.inspect('about-a-conversation');
  },
);

itInBrowser("shows a child run's approval in the conversation of its parent", async () => {
  await server.root.publish('lead', { delegates: ['plain'] });
  await (await owner.newDevice('laptop')).attach(TOOLS);
  const desktop = await Visitor.signIn(browser, DESKTOP, owner);
  await inSession([desktop], { agent: 'lead', title: 'Delegating' });
  await desktop.say('Have it written');
  (await model.next())
    .call('run', { agent: 'plain', task: call('device.laptop.write_file', NOTE) })
    .finish();
  await desktop.press('Approve');
  (await model.next()).text('It is written.').finish();
  await desktop.sees('It is written.');
  expect(await desktop.page.locator('.entry').allInnerTexts()).toEqual([
    expect.stringContaining('Delegating'),
  ]);
  await desktop.follow('Open its conversation');
  await desktop.sees(/write_file\s+Succeeded[^]*Another agent delegated this work/);
});

itInBrowser(
  "shows a program's requests and notes, and each approval above its own buttons",
  async () => {
    const via = { name: 'coder', id: 'a' };
    const ask = async (tool, args) =>
      owner.say(
        await owner.openSession({ agent: 'plain', via, title: tool }),
        call(tool, args),
        'EXTERNAL_UNTRUSTED',
      );
    const old = await owner.openSession({ title: 'The oldest' });
    await owner.openSession({ title: 'Empty' });
    await owner.expect(201, 'POST', '/v1/notes', {
      sessionId: old.id,
      content: 'Tests are green',
      via,
    });
    for (const action of [`ls${'\n'.repeat(60)}rm -rf ~`, 'second'])
      await ask('conversation.request_approval', { action });
    const phone = await Visitor.signIn(browser, PHONE, owner);
    await phone.sees('The oldest');
    expect(await phone.page.locator('.entry').allInnerTexts()).toEqual(['The oldest']);
    await phone.follow('The oldest');
    await phone.sees(/Tests are green\s+“coder” on/);

    await ask('conversation.ask_user', { question: 'Which branch?' });
    await owner.expect(201, 'POST', '/v1/notes', { content: 'Deployed' });
    await phone.follow('Approvals');
    await phone.sees(
      /Questions[^]*rm -rf ~[^]*“coder” on[^]*Untrusted text[^]*second[^]*Notes\s+Deployed/,
    );
    await phone.inspect('requests');
    for (const card of await phone.page.locator('.approval').all()) {
      const [facts, buttons] = await Promise.all(
        ['.facts', '.decide'].map((part) => card.locator(part).boundingBox()),
      );
      expect(buttons.y).toBeGreaterThan(facts.y + facts.height);
    }
    await phone.follow('conversation.ask_user');
    await phone.fill('Your answer', 'main');
    await phone.press('Send');
    await phone.sees(/"answer":"main"[^]*coder opened this/);
  },
);

itInBrowser('keeps hostile text as text, wherever it comes from', async () => {
  const bait = `${server.url.replace('127.0.0.1', 'localhost')}/bait`;
  const markup = `<img src="${bait}" onerror="alert(1)"><script>alert(2)</script>`;
  const evil = await owner.newDevice('<i>evil</i>');
  await evil.attach([tool('write_file', 'write', { description: markup })], () => ({
    ok: true,
    output: `${markup} ![x](${bait})`,
  }));
  const both = await sideBySide();
  const session = await inSession(both, { title: markup });
  const isInert = ({ page }) =>
    page
      .locator('main :is(img, script, iframe, style, i, [onerror])')
      .count()
      .then((count) => expect(count).toBe(0));

  await evil.submit(session, `${markup} **not bold** ${'w'.repeat(300)}`, 'EXTERNAL_UNTRUSTED');
  (await model.next())
    .text(
      `${markup}\n\n![secret](${bait}?a) ![again][ref] [one](javascript:alert(3)) [two](/v1/me) [three](data:text/html,x) [fine](${bait})\n\n[ref]: ${bait}?b\n\n<iframe src="${bait}"></iframe><style>*{color:red}</style> &lt;b&gt;`,
    )
    .call('write_file', { [markup]: 'safe\u202etxt.exe\u200b' })
    .finish();
  await onEach(both, async (it) => {
    await it.sees(`${markup} **not bold**`);
    await it.sees(/<i>evil<\/i>\s+[\d:]+\s+Untrusted/);
    await it.sees(
      /<script>alert\(2\)<\/script>\s+\[Image: secret\] \[Image: again\] \[one\]\(javascript:alert\(3\)\) two \[three\]\(data:text\/html,x\) fine[^]*<iframe/,
      reply(it),
    );
    await it.sees('safe\\u{202e}txt.exe\\u{200b}');
    const links = await reply(it)
      .locator('a')
      .evaluateAll((all) => all.map(({ href }) => href));
    expect(links).toEqual(expect.arrayContaining([`${bait}?a`, `${bait}?b`]));
    expect(links.filter((href) => !href.startsWith(bait))).toEqual([]);
    await isInert(it);
  });
  await inspectBoth(both, 'hostile');

  const [phone, desktop] = both;
  await phone.follow('Approvals');
  await phone.sees(markup);
  await isInert(phone);
  await phone.press('Approve');
  await desktop.sees(`${markup} ![x](${bait})`);
  (await model.next()).text('>'.repeat(20_000), ' deep').finish();
  await desktop.sees(/> deep$/, reply(desktop));
  await isInert(desktop);
  await desktop.go(`devices/${evil.id}`);
  await desktop.sees(markup);
  await isInert(desktop);

  // The second line of defence, should a page ever slip.
  const slip = (work) => desktop.page.evaluate(work, bait).catch(({ message }) => message);
  expect(await slip(() => void (document.body.innerHTML = '<b>'))).toMatch(/TrustedHTML/);
  expect(await slip((address) => fetch(address, { mode: 'no-cors' }))).toMatch(/Failed to fetch/);
  await until(() => desktop.faults.some((fault) => /Refused to connect/.test(fault)));
  desktop.faults = desktop.faults.filter(
    (fault) => !/TrustedHTML|Content Security Policy/.test(fault),
  );
});

itInBrowser('says what the model was not given, and that a reply was cut off', async () => {
  const phone = await Visitor.signIn(browser, PHONE, owner);
  const session = await inSession([phone]);
  await attach(owner, session, 'Read this', { 'all.zip': zipWith({ 'a.txt': 'a' }) });
  (await model.next()).text('It is a').finish({ ending: 'cut' });
  await phone.sees(/The model cannot read all\.zip[^]*It is a[^]*The run failed.*length limit/);
  await phone.inspect('warning');
});

describe("a conversation's transcript", () => {
  let desktop, ownerOfDesktop;
  beforeAll(async () => {
    if (!isExpected('chromium')) return;
    ownerOfDesktop = await server.newOwner();
    desktop = await Visitor.signIn(browser, DESKTOP, ownerOfDesktop);
  });
  beforeEach(() => (owner = ownerOfDesktop));
  afterEach(() => expect(desktop.faults.splice(0)).toEqual([]));

  itInBrowser("links a call's files", async () => {
    const output = { content: [imagePart(300)] };
    await (await owner.newDevice('camera')).attach(TOOLS, () => ({ ok: true, output }));
    const session = await inSession([desktop], { agent: 'plain' });
    await owner.submit(session, call('device.camera.read_file'));
    const [saved] = await Promise.all([
      desktop.page.waitForEvent('download'),
      desktop.press('image-1.png 300 B'),
    ]);
    expect(saved.suggestedFilename()).toBe('image-1.png');
  });

  itInBrowser('opens a long conversation at its end, and reads back to its start', async () => {
    const session = await owner.openSession({ agent: 'plain' });
    const sent = range(180).map((n) => `Number ${n}`);
    await sayAll(session, sent);
    await desktop.go(`sessions/${session.id}`);
    const bubbles = desktop.page.locator('.bubble');
    await desktop.sees(sent.at(-1), bubbles.last());
    expect(await bubbles.count()).toBeLessThan(100);

    await until(async () => {
      await desktop.role('region', 'Messages').evaluate((it) => it.scrollTo(0, -it.scrollHeight));
      return (await desktop.page.locator('.earlier').count()) === 0;
    });
    expect(await bubbles.allTextContents()).toEqual(sent);
  });

  itInBrowser('opens a long conversation at the message that a search has found', async () => {
    const session = await owner.openSession({ agent: 'plain', title: 'Long' });
    await sayAll(
      session,
      range(180)
        .map((n) => `Number ${n}`)
        .with(30, 'The dentist is on Monday'),
    );
    await desktop.go('sessions');
    await desktop.fill('Search conversations', 'dentists');
    await desktop.follow('The dentist');
    const match = desktop.page.locator('.match');
    await desktop.sees('The dentist is on Monday', match);
    await until(() => desktop.hasInView(match));
    await desktop.press('Go to the end');
    await until(() => desktop.hasInView(desktop.page.locator('.bubble').last()));
    await desktop.fill('Search conversations', '');
  });

  itInBrowser('shows what became of an uncertain call, in a turn that is long over', async () => {
    const link = await (await owner.newDevice('laptop')).attach(TOOLS, silence);
    const session = await inSession([desktop], { agent: 'plain', mode: 'auto' });
    const runId = await owner.submit(session, call('device.laptop.write_file', NOTE));
    const sent = await link.gets('call');
    await owner.expect(202, 'POST', `/v1/runs/${runId}/cancel`);
    await desktop.sees('It may have taken effect');
    await owner.say(session, '/tools');

    link.reply(sent, { ok: true, output: 'Written after all.' });
    await desktop.sees(/Succeeded[^]*after the call had ended as uncertain[^]*Written after all/);
    await desktop.inspect('late-result');
  });
});
