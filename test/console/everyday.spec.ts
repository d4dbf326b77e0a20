// What people do in conversations all day: steer, retry, attach, tidy up and find again.
import sharp from 'sharp';
import { itInBrowser, openBrowser } from '../support/browser';
import { tool } from '../support/fake-device';
import { FakeModel } from '../support/fake-model';
import { isExpected } from '../support/programs';
import { Server } from '../support/server';
import { range, until } from '../support/until';
import { DESKTOP, PHONE, Visitor, inspectBoth, onEach } from '../support/visitor';

let model, server, owner, phone, desktop, both;
beforeAll(async () => {
  if (!isExpected('chromium')) return;
  model = await FakeModel.start();
  let browser;
  [browser, server] = await Promise.all([
    openBrowser(),
    Server.start({ env: model.env, limits: { artifactBytes: 100_000 } }),
  ]);
  owner = await server.newOwner();
  const permissions = ['clipboard-read', 'clipboard-write'];
  both = await onEach([PHONE, { ...DESKTOP, permissions }], (shape) =>
    Visitor.signIn(browser, shape, owner),
  );
  [phone, desktop] = both;
});
afterEach(() => expect(both.flatMap(({ faults }) => faults.splice(0))).toEqual([]));

const field = (it, name = 'Message') => it.role('textbox', name);
const messages = (it) => it.role('region', 'Messages');
const entries = ({ page }) => page.locator('.master .entries');
const replies = async (text) => (await model.next()).text(text).finish();
const familyOf = ({ id }) => owner.all(`/v1/sessions?familyId=${id}`);

async function begin(title) {
  const session = await owner.openSession({ title });
  await onEach(both, async (it) => {
    await it.go(`sessions/${session.id}`);
    await it.role('heading', title).waitFor();
  });
  return session;
}

async function enter(text) {
  await field(desktop).fill(text);
  await field(desktop).press('Enter');
}

/** Returns the texts and the number of files that the browser keeps for later. */
function unsentIn({ page }) {
  return page.evaluate(async () => {
    const done = (request) => new Promise((end) => (request.onsuccess = () => end(request.result)));
    const database = await done(indexedDB.open('throughline.unsent'));
    return {
      texts: Object.entries(localStorage)
        .filter(([name]) => name.startsWith('throughline.unsent'))
        .map(([, stored]) => JSON.parse(stored).text),
      files: await done(database.transaction('files').objectStore('files').count()),
    };
  });
}

/** Pastes or drops files, each given as its name, type and bytes. */
function hand(it, how, files) {
  return field(it).evaluate(
    (target, [how, files]) => {
      const data = new DataTransfer();
      for (const [name, type, bytes] of files)
        data.items.add(new File([new Uint8Array(bytes)], name, { type }));
      const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
      if (how === 'paste') target.dispatchEvent(new ClipboardEvent(how, init));
      else document.querySelector('h1').dispatchEvent(new DragEvent(how, init));
    },
    [how, files.map(([name, type, bytes]) => [name, type, [...Buffer.from(bytes)]])],
  );
}

itInBrowser(
  'steers, waits for a rate limit, stops, fails, and retries with all that was said',
  async () => {
    await begin('Dinner');
    await enter('Find a recipe');
    const first = (await model.next()).text('How about a roast');
    await desktop.sees('a roast');
    await enter('No meat');
    await onEach(both, (it) => it.sees(/a roast\s+No meat[^]*has not read this yet/));
    first.text(' chicken?');
    await onEach(both, (it) => it.sees(/roast chicken\?\s+No meat/));
    await field(phone).fill('For four');
    await inspectBoth(both, 'steering');

    first.finish();
    const second = await model.next();
    expect(second.said).toBe('No meat');
    second.refuse(429, 'Slow down');
    await onEach(both, (it) =>
      it.sees(/No meat\s+Desk[^\n]*\s+[\d:]+\s+[\w ]+ the model's rate limit/),
    );
    (await model.next()).text('Then a lentil');
    await phone.sees(/\d\s+Then a lentil/);
    await phone.press('Send');
    await phone.sees('has not read this yet');
    await phone.press('Stop');
    await onEach(both, (it) =>
      it.sees(/Then a lentil\s+For four[^]*ended before the agent read this\.\s+Stopped\./),
    );

    await phone.press('Retry');
    const third = await model.next();
    expect(third.userTexts).toHaveLength(1);
    expect(third.said).toBe('Find a recipe\n\nNo meat\n\nFor four');
    third.refuse(402, 'out of credit');
    await phone.sees(/The run failed\..*out of credit[^]*Version 2 of 2/);
    await phone.inspect('failure');
    await phone.press('Retry');
    await replies('Dal.');
    await phone.sees(/Dal\.[^]*Version 3 of 3/);
    await desktop.sees(/Then a lentil[^]*Version 1 of 3/);
  },
);

itInBrowser(
  'edits into a version that shows its inherited calls, and deletes all versions',
  async () => {
    const laptop = await owner.newDevice('laptop');
    await laptop.attach([tool('write_file', 'write')], () => ({ ok: true, output: 'Written' }));
    const session = await begin('Packing');
    await enter('Write the list');
    const content = range(400)
      .map((n) => `Item ${n}`)
      .join('\n');
    (await model.next()).call('write_file', { path: 'list.md', content }).finish();
    await onEach(both, async (it) => {
      await it.role('button', 'Approve').waitFor();
      await until(() => it.hasInView(it.role('button', 'Approve')));
      await until(() => it.hasInView(it.page.getByText('list.md', { exact: true })));
    });
    await inspectBoth(both, 'long-call');
    await phone.page.getByText('Give a reason').tap();
    await phone.fill('Reason', 'Only this file');
    await phone.press('Approve');
    const step = await model.next();
    expect(step.results).toMatchObject([{ userSaidWhenApproving: 'Only this file' }]);
    step.call('ask_user', { question: 'Which bag?' }).finish();
    await phone.fill('Your answer', 'The blue');
    await enter('The red one');
    await replies('Done.');
    await phone.sees(/Succeeded[^]*The red one[^]*The blue\s+The question was closed[^]*Done\./);
    await phone.press('Discard');
    await enter('Add socks');
    await replies('Added socks.');
    await onEach(both, (it) => it.sees('Added socks.'));
    expect(await desktop.page.locator('.reply .badge').count()).toBe(0);
    await phone.press('Untrusted text');
    await phone.sees('commands wait for your approval');
    await phone.inspect('untrusted');
    await phone.page.keyboard.press('Escape');

    await onEach(both, async (it) => {
      await it.press('Edit');
      await it.page.keyboard.type('!');
      expect(await field(it, 'Edited message').inputValue()).toBe('Add socks!');
      await field(it, 'Edited message').fill(`Add a hat for the ${it.size}`);
    });
    await inspectBoth(both, 'editing');
    await phone.press('Close');
    await field(desktop, 'Edited message').press('Escape');
    await field(desktop).fill('And then');
    await desktop.page.reload();
    await desktop.press('Unsent edit');
    await field(desktop, 'Edited message').press('Enter');
    const edited = await model.next();
    expect(edited.said).toBe('Add a hat for the desktop');
    edited.text('Added a hat.').finish();
    await desktop.sees(
      /Write the list[^]*write_file\s+Succeeded[^]*Written[^]*Which bag\?\s+The red one[^]*Done\.\s+Add a hat[^]*Added a hat\.[^]*Version 2 of 2/,
    );
    expect(await field(desktop).inputValue()).toBe('And then');
    expect(await desktop.role('link', /^Packing/).count()).toBe(1);
    await desktop.inspect('versions');
    const card = desktop.role('group', 'Call of device.laptop.write_file');
    expect((await card.boundingBox()).height).toBeLessThan(600);
    await desktop.press('Show more');
    await desktop.press(/more characters/);
    await desktop.sees('Item 399', card);
    await desktop.press('Previous version');
    await desktop.sees(/Added socks\.[^]*Version 1 of 2/);
    await phone.press('Next version');
    await phone.sees('Added a hat.');

    for (const [query, said] of [
      ['bags', /^The agent asks\s+Which bag\?$/],
      ['red', /^The red one/],
    ]) {
      await desktop.fill('Search conversations', query);
      await desktop.sees(query.slice(0, 3), entries(desktop).locator('mark'));
      await desktop.follow('Packing');
      await desktop.sees(said, desktop.page.locator('.match'));
    }
    await desktop.fill('Search conversations', '');
    const history = await desktop.newTab(`${desktop.url}/#/approvals/history`);
    await desktop.sees('list.md', history.locator('main'));

    const texts = (it) => it.page.evaluate('JSON.stringify(localStorage)');
    expect(await texts(phone)).toContain('Add a hat for the phone');
    await desktop.press('Options for Packing');
    await desktop.press('Delete…');
    await desktop.press('Delete');
    await phone.sees('No such conversation');
    await onEach(both, (it) => until(async () => !(await texts(it)).includes('unsent')));
    expect(await familyOf(session)).toEqual([]);
    await desktop.sees('No approvals yet', history.locator('main'));
    await history.close();
  },
);

itInBrowser(
  'shows code, tables, tasks and maths, and loads their libraries only then',
  async () => {
    const libraries = ({ page }) =>
      page.evaluate(() =>
        performance
          .getEntriesByType('resource')
          .flatMap(({ name }) => /(highlighter|typesetter)-.*js$/.exec(name)?.[1] ?? [])
          .sort(),
      );
    await begin('Homework');
    await enter('Prices?');
    await replies('They cost $5 and $10.');
    await onEach(both, (it) => it.sees('They cost $5 and $10.'));
    expect(await libraries(desktop)).toEqual([]);

    const code =
      'def root(x):\n    # <b>Not bold</b>\n    return x ** 0.5 if x > 0 else "none at all, because it is not positive"';
    await enter('And roots?');
    await replies(
      [
        String.raw`If $a \ne 0$, then \(x\) is:`,
        '$$\nx = \\frac{-b \\pm \\sqrt{b^2 - 4ac}}{2a}\n$$',
        `\`\`\`python\n${code}\n\`\`\``,
        '| Book | Price |\n| - | -: |\n| Algebra | $5 |\n| Geometry | $110 |',
        String.raw`\[ \begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix} \int_0^\infty f \]`,
        '- [x] Read\n- [ ] Practise',
        String.raw`$\pmb{x}\cancelto{0}{y}\sideset{_1}{^2}\sum\ref{a}\label{root}$ $\href{https://a.test}{b}$ $\frac{1$`,
        `$${range(30).join(' + ')}$`,
      ].join('\n\n'),
    );
    await onEach(both, async (it) => {
      await it.page.locator('.formula.block mfrac msqrt').waitFor();
      await it.sees(/^def$/, it.page.locator('.hljs-keyword').first());
      await it.role('cell', '$110').waitFor();
      await it.role('img', 'To do').waitFor();
      await it.sees(String.raw`\href{https://a.test}{b} \frac{1`);
      const sum = it.page.locator('math').nth(5);
      await sum.waitFor();
      const last = await sum.getByText('29').boundingBox();
      expect(last.x + last.width).toBeLessThan(it.page.viewportSize().width);
      expect(await it.page.locator('.reply :is(a, b, [id], [href])').count()).toBe(0);
    });
    expect(await libraries(desktop)).toEqual(['highlighter', 'typesetter']);
    await inspectBoth(both, 'formatting');
    await desktop.press('Copy the code');
    await desktop.role('button', 'Copied').waitFor();
    expect(await desktop.page.evaluate('navigator.clipboard.readText()')).toBe(code);

    // After an upgrade, a page that was left open asks for scripts that are gone.
    await phone.page.route(/highlighter|typesetter/, (route) => route.fulfill({ status: 404 }));
    await phone.page.reload();
    await phone.sees(/\\frac\{-b[^]*def root/);
    await phone.page.unrouteAll();
  },
);

itInBrowser(
  'keeps pasted and dropped files until they are sent, and names one that fails',
  async () => {
    const create = { width: 900, height: 600, channels: 3, background: 'teal' };
    const picture = ['sea.png', 'image/png', await sharp({ create }).png().toBuffer()];
    const before = (await owner.all('/v1/sessions')).length;
    await onEach(both, async (it) => {
      await it.go('sessions/new');
      await it.role('heading', 'New conversation').waitFor();
      await hand(it, 'paste', [picture]);
      await hand(it, 'drop', [
        ['film.mov', '', 'x'.repeat(200_000)],
        ['plan.txt', 'text/plain', 'Swim'],
      ]);
      await it.follow('Approvals');
      await until(async () => (await unsentIn(it)).files === 3);
      await it.page.reload();
      await it.go('sessions/new');
      await it.role('img', 'sea.png').waitFor();
    });
    await enter('Look');
    await desktop.sees(/“film\.mov” was not uploaded\. \w/);
    expect(await field(desktop).inputValue()).toBe('Look');
    await inspectBoth(both, 'attaching');
    await field(desktop).fill('');
    await desktop.press('Leave out film.mov');
    await desktop.press('Send');
    const request = await model.next();
    expect(JSON.stringify(request.body)).toMatch(/image\/png[^]*Swim|Swim[^]*image\/png/);
    request.text('The sea.').finish();
    await desktop.sees(/sea\.png[^]*plan\.txt[^]*The sea\./, messages(desktop));
    await desktop.role('img', 'sea.png').waitFor();
    await desktop.inspect('thumbnail');
    expect(await owner.all('/v1/sessions')).toHaveLength(before + 1);
    expect(await unsentIn(desktop)).toEqual({ texts: [], files: 0 });

    await hand(
      phone,
      'drop',
      range(14).map((n) => [`${n}.txt`, 'text/plain', 'a']),
    );
    await phone.sees('16 files at most. Not attached: “13.txt”.');
  },
);

itInBrowser('keeps what is typed while a message is on its way', async () => {
  await begin('Quick');
  const held = [];
  await desktop.page.route('**/messages', (route) => held.push(route), { times: 1 });
  await enter('One');
  await desktop.page.keyboard.type('Two');
  await (await until(() => held[0])).continue();
  await replies('Yes?');
  await desktop.sees(/^One\s+Desk[^]*Yes\?/, messages(desktop));
  await until(async () => (await field(desktop).inputValue()) === 'Two');
});

itInBrowser('begins a new conversation with what was left of a first message', async () => {
  const held = [];
  await desktop.go('sessions/new');
  await desktop.role('heading', 'New conversation').waitFor();
  await desktop.page.route('**/messages', (route) => held.push(route), { times: 1 });
  await enter('First topic');
  await desktop.page.keyboard.type('Second topic');
  await desktop.follow('Settings');
  await (await until(() => held[0])).continue();
  await replies('Yes?');
  await desktop.follow('Conversations');
  await until(async () => (await field(desktop).inputValue()) === 'Second topic');
  await field(desktop).press('Enter');
  const request = await model.next();
  request.text('Yes?').finish();
  expect(request.userTexts).toHaveLength(1);
  await desktop.sees(/^Second topic[^]*Yes\?/, messages(desktop));
});

itInBrowser('changes the settings, renames, archives, and finds the archived again', async () => {
  const session = await begin('Garden');
  await enter('When to sow?');
  await replies('In May.');
  await phone.sees('In May.');
  const [{ lastMessageAt }] = await familyOf(session);
  await phone.press('About this conversation');
  await phone.role('radio', 'Auto').tap();
  await phone.role('radio', 'Go on without it').tap();
  await desktop.sees('Auto mode');
  await until(async () => (await familyOf(session))[0].onDeviceOffline === 'fail');
  await phone.inspect('settings');
  await phone.press('Close');
  await phone.follow('Back');

  await onEach(both, (it) => it.press('Options for Garden'));
  await inspectBoth(both, 'list');
  await phone.press('Rename…');
  await phone.fill('Title', 'Beans');
  await phone.press('Close');
  await phone.press('Rename…');
  await phone.press('Rename');
  await desktop.sees(/^Today\s+Beans/, entries(desktop));
  await desktop.press('Archive');
  await phone.role('link', 'Beans').waitFor({ state: 'detached' });
  await phone.press('Archived conversations');
  await phone.sees(/^Today\s+Beans\s*$/, entries(phone));
  await phone.press('Options for Beans');
  await phone.press('Unarchive');
  await phone.sees('Nothing is archived');
  await desktop.sees(/^Today\s+Beans/, entries(desktop));
  await phone.press('Archived conversations');
  const [changed] = await familyOf(session);
  expect([changed.lastMessageAt, changed.lastActivityAt > lastMessageAt]).toEqual([
    lastMessageAt,
    true,
  ]);

  await desktop.page.clock.setFixedTime(Date.now() + 3 * 24 * 3_600_000);
  await desktop.page.reload();
  await desktop.sees(/^Previous 7 days\s+Beans/, entries(desktop));
});

itInBrowser('finds a message in an archived conversation, and opens it there', async () => {
  const session = await owner.openSession({ title: 'Health' });
  const filler = range(40)
    .map((n) => `Step ${n}`)
    .join('\n\n');
  for (const [text, answer] of [
    ['Hello', filler],
    ['My 🦷 <b>dentist</b> is on Monday', filler],
  ]) {
    const runId = await owner.submit(session, text);
    await replies(answer);
    await owner.finished(runId);
  }
  await owner.expect(200, 'PATCH', `/v1/sessions/${session.id}`, { archived: true });
  await onEach(both, async (it) => {
    await it.go('sessions');
    await it.fill('Search conversations', 'zebra');
    await it.sees('Nothing was found');
    await it.fill('Search conversations', 'dentists');
    await it.sees(/^Health\s+My 🦷 <b>dentist<\/b> is on Monday[^]*Archived/, entries(it));
    expect(await entries(it).locator('mark').allInnerTexts()).toEqual(['dentist']);
  });
  await phone.inspect('search');
  await onEach(both, async (it) => {
    await it.follow('Health');
    await it.sees('is on Monday', it.page.locator('.match'));
    await until(() => it.hasInView(it.page.locator('.match')));
  });
  await inspectBoth(both, 'match');
  await desktop.fill('Search conversations', 'heal');
  await desktop.sees(/^Health$/, entries(desktop).locator('bdi mark'));
  await desktop.follow('Library');
  await desktop.fill('Search by keyword', 'boiler');
  await desktop.follow('Conversations');
  expect(await desktop.role('searchbox', 'Search conversations').inputValue()).toBe('heal');
  await desktop.follow('Library');
  expect(await desktop.role('searchbox', 'Search by keyword').inputValue()).toBe('boiler');
});

itInBrowser('keeps drafts for a new tab, and discards them once the device is shared', async () => {
  const tablet = await Visitor.signIn(desktop.context.browser(), DESKTOP, owner, {
    name: 'Tablet',
  });
  await tablet.go('sessions/new');
  await field(tablet).fill('A private message');
  await tablet.follow('Library');
  await tablet.press('Add');
  await tablet.fill('Note', 'A private note');
  await tablet.page.close();
  tablet.page = await tablet.newTab(`${tablet.url}/#/library`);
  await tablet.press('Add');
  expect(await field(tablet, /^Note/).inputValue()).toBe('A private note');
  await tablet.page.close();

  await owner.expect(204, 'POST', `/v1/devices/${tablet.id}/share`);
  tablet.page = await tablet.newTab(`${tablet.url}/#/sessions/new`);
  expect(await field(tablet).inputValue()).toBe('');
  expect(await tablet.page.evaluate('JSON.stringify(localStorage)')).not.toContain('private');
});

itInBrowser('discards all that is unsent at signing out', async () => {
  await begin('Private');
  await field(phone).fill('A secret');
  await hand(phone, 'paste', [['secret.txt', 'text/plain', 'A secret']]);
  await until(async () => (await unsentIn(phone)).files > 0);
  await phone.go('settings');
  await phone.press('Sign out…');
  await phone.press('Sign out');
  await phone.role('button', 'Sign in').waitFor();
  expect(await unsentIn(phone)).toEqual({ texts: [], files: 0 });
});
