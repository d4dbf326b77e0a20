import { readFileSync } from 'node:fs';
import { call } from '../support/api';
import { itInBrowser, openBrowser } from '../support/browser';
import { pdfWith, zipWith } from '../support/documents';
import { isExpected } from '../support/programs';
import { Server } from '../support/server';
import { DESKTOP, PHONE, Visitor, inspectBoth, onEach } from '../support/visitor';

const HOSTILE = '<img src=//example.invalid/x onerror=alert(1)>';

let browser, server;
beforeAll(async () => {
  if (isExpected('chromium'))
    [browser, server] = await Promise.all([openBrowser(), Server.start()]);
});

const pick = ({ page }, name, text) =>
  page
    .locator('[type=file]')
    .last()
    .setInputFiles({ name, mimeType: '', buffer: Buffer.from(text) });

itInBrowser('keeps memory, files and schedules the same on both', async () => {
  const owner = await server.newOwner();
  const both = await onEach([PHONE, DESKTOP], (shape) => Visitor.signIn(browser, shape, owner));
  const [phone, desktop] = both;

  await onEach(both, (it) => it.follow('Library').then(() => it.sees('Nothing is remembered')));
  await phone.press('Add');
  await phone.fill('Note', `My cat is called Mimi. ${HOSTILE}`);
  await phone.inspect('add-memory');
  await phone.press('Add the note');
  await desktop.sees(HOSTILE);
  await desktop.press('Add');
  await pick(desktop, 'house.md', '# House\n\n## Boiler\n\nHold the red button to reset it.');
  await phone.press('Add');
  await pick(phone, 'all.zip', await zipWith({ a: 'a' }));
  await phone.sees(/all.zip was not added.*Unpack/);
  await pick(phone, 'lease.pdf', pdfWith('The rent is 900.'));
  await desktop.sees(/lease.pdf\s+extracted from PDF\s+The rent/);
  await onEach(both, (it) => it.sees('house.md'));
  await inspectBoth(both, 'memory');

  const session = await owner.openSession({ title: 'About the boiler' });
  await owner.say(session, call('memory.search', { query: 'boiler' }));
  const [{ id }] = (await owner.read('/v1/memories/search?query=boiler')).items;
  const { suspension } = await owner.say(session, call('memory.forget', { id }));
  await desktop.go(`approvals/${suspension.approvalId}`);
  await desktop.sees(/house.md[^]*said in them stays[^]*About the boiler/);
  await desktop.press('Deny');
  await desktop.follow('Library');

  await phone.fill('Search by keyword', 'RESET');
  await phone.sees(/house.md\s+line 3(?![^]*Mimi)/);
  await phone.press('Open');
  await phone.sees(/# House\s+## Boiler/);
  expect(await phone.page.locator('dialog mark').innerText()).toMatch(/^## Boiler/);
  await phone.inspect('document');
  await phone.press('Close');
  await phone.press('Forget');
  await phone.sees(/said in them stays[^]*About the boiler/);
  const link = await phone
    .role('link', 'About the boiler')
    .last()
    .evaluate(({ href }) => href);
  await phone.press('Forget');
  await phone.sees('No memory contains these words');

  await phone.page.goto(link);
  await phone.sees(/This memory has been forgotten/);
  await pick(phone, 'plan.txt', 'the plan');
  await phone.say('/tools');
  await phone.sees(/plan.txt\s+8 B/);
  await phone.inspect('attachment');
  await desktop.role('radio', 'Files').check();
  const [saved] = await Promise.all([
    desktop.page.waitForEvent('download'),
    desktop.press('plan.txt 8 B'),
  ]);
  expect([saved.suggestedFilename(), readFileSync(await saved.path(), 'utf8')]).toEqual([
    'plan.txt',
    'the plan',
  ]);
  await phone.go('library/files');
  await phone.sees('Upload');
  await pick(phone, `${HOSTILE}.html`, HOSTILE);
  await onEach(both, (it) => it.sees('onerror'));
  await inspectBoth(both, 'files');

  await onEach(both, (it) => it.role('radio', 'Schedules').check());
  await phone.press('New schedule');
  await phone.fill('Prompt', '/tools');
  await phone.role('radio', 'By cron').check();
  await phone.fill('Expression', '61 * * * *');
  await phone.press('Schedule');
  await phone.sees('minute: 61');
  await phone.inspect('add-schedule');
  await phone.fill('Expression', '*/2 * * * * *');
  await phone.press('Schedule');
  await desktop.press('History');
  await desktop.sees('fired, completed');
  await phone.press('Pause');
  await desktop.press('Close');
  await onEach(both, (it) => it.sees('Paused'));
  await inspectBoth(both, 'schedules');
});

itInBrowser('keeps what was typed, and names each file that is refused', async () => {
  const owner = await server.newOwner();
  const both = await onEach([PHONE, DESKTOP], (shape) => Visitor.signIn(browser, shape, owner));
  const [phone, desktop] = both;
  const typed = (it, label) => it.page.getByLabel(label).last().inputValue();
  const pickAll = ({ page }, files) =>
    page
      .locator('[type=file]')
      .last()
      .setInputFiles(
        Object.entries(files).map(([name, bytes]) => ({
          name,
          mimeType: '',
          buffer: Buffer.from(bytes),
        })),
      );

  await onEach(both, async (it) => {
    await it.follow('Library');
    await it.press('Add');
    await it.fill('Note', `A note on the ${it.size}`);
    await pickAll(it, { 'all.zip': await zipWith({ a: 'a' }), [`${it.size}.md`]: 'The boiler.' });
    await it.sees(new RegExp(`Added ${it.size}.md.\\s+all.zip was not added`));
  });
  await inspectBoth(both, 'refused-file');
  await pick(phone, 'more.md', 'The fuse box.');
  await phone.sees('Added more.md');
  await phone.press('Close');
  await phone.follow('Settings');
  await phone.follow('Library');
  await desktop.page.keyboard.press('Escape');
  await desktop.page.reload();
  for (const it of both) {
    await it.press('Add');
    expect(await typed(it, 'Note')).toBe(`A note on the ${it.size}`);
  }
  await desktop.press('Start over');
  expect(await typed(desktop, 'Note')).toBe('');
  await desktop.press('Close');

  // The request fails only after its dialog has been closed.
  const refuse = (route) => route.fulfill({ status: 400, json: { detail: 'It was refused.' } });
  await phone.page.route(
    '**/v1/memories',
    (route) => phone.press('Close').then(() => refuse(route)),
    { times: 1 },
  );
  await phone.press('Add the note');
  await phone.sees('A request of yours failed. It was refused.');
  await phone.press('Dismiss');
  await phone.press('Add');
  await phone.press('Add the note');
  await desktop.sees('A note on the phone');
  await phone.role('dialog').waitFor({ state: 'detached' });
  await phone.press('Add');
  expect(await typed(phone, 'Note')).toBe('');

  await desktop.role('radio', 'Files').check();
  await desktop.sees('No files yet');
  await desktop.page.route(
    /artifacts\?.*name=a.txt/,
    (route) => route.fulfill({ body: 'garbled' }),
    { times: 1 },
  );
  await pickAll(desktop, { 'a.txt': 'a', 'b.txt': 'b' });
  await desktop.sees(/Added b.txt.\s+a.txt was not added/);
  await desktop.press('Try again');
  await desktop.sees('Added a.txt');
  expect((await owner.all('/v1/artifacts')).map(({ name }) => name)).toEqual(['a.txt', 'b.txt']);

  await desktop.role('radio', 'Schedules').check();
  await desktop.press('New schedule');
  await desktop.fill('Prompt', 'Water the plants');
  await desktop.page.getByLabel('At', { exact: true }).fill('2100-01-31T09:00');
  await desktop.page.keyboard.press('Escape');
  await desktop.press('New schedule');
  await desktop.press('Schedule');
  await desktop.sees(/Water the plants\s+Active[^]*31 Jan 2100, 09:00/);
});

itInBrowser("words a schedule in the reader's zone, and leads to its failed run", async () => {
  const owner = await server.newOwner();
  const both = await onEach([PHONE, DESKTOP], (shape) =>
    Visitor.signIn(browser, { ...shape, timezoneId: shape.isMobile ? 'Asia/Tokyo' : 'UTC' }, owner),
  );
  const [phone, desktop] = both;
  await onEach(both, (it) => it.go('library/schedules'));
  const create = (plan) => owner.expect(201, 'POST', '/v1/schedules', plan);
  await create({ prompt: 'Brief me', cron: '30 22 * * MON-FRI' });
  await phone.sees('At 07:30, Tuesday through Saturday (set as 22:30 in UTC)');
  await desktop.sees(/At 22:30, Monday through Friday\n/);

  // Its run waits for an approval and then fails, with no further event of the schedule's own.
  await server.root.publish('tight', { engine: 'direct', limits: { stepsPerRun: 1 } });
  const prompt = call('memory.remember', { text: 'a' });
  const { id } = await create({
    title: 'Take a note',
    prompt,
    agent: 'tight',
    cron: '* * * * * *',
  });
  await desktop.sees(/Last run\s+Waiting/);
  await owner.expect(200, 'POST', `/v1/schedules/${id}/pause`);
  await onEach(both, (it) => it.sees('Paused'));
  const [approval] = await owner.all('/v1/approvals');
  await owner.resolve(approval.id, 'deny');
  await onEach(both, (it) => it.sees(/Last run\s+Failed[^]*The last run failed\. \w/));
  await inspectBoth(both, 'failed-schedule');
  await phone.follow('Open the run');
  await phone.sees('Denied by');
  expect(phone.page.url()).toContain(approval.sessionId);
});

itInBrowser('stores a save once when it is repeated after a lost answer', async () => {
  const owner = await server.newOwner();
  const desk = await Visitor.signIn(browser, DESKTOP, owner);
  const count = async (type) => (await server.root.all(`/v1/audit/events?type=${type}`)).length;

  /** The first answer is garbled, since the client itself would repeat a request that got none. */
  async function expectStoredOnce(type, path, save, repeat = save) {
    const before = await count(type);
    await desk.page.evaluate((path) => {
      const { fetch } = window;
      window.fetch = async (url, init) => {
        const answer = await fetch(url, init);
        if (init?.method !== 'POST' || !url.includes(path)) return answer;
        window.fetch = fetch;
        return new Response('garbled');
      };
    }, path);
    await save();
    await desk.sees(/garbled|not a Throughline server/);
    const [answer] = await Promise.all([
      desk.page.waitForResponse(
        (it) => it.request().method() === 'POST' && it.url().includes(path),
      ),
      repeat(),
    ]);
    expect([type, answer.ok(), await count(type)]).toEqual([type, true, before + 1]);
    await desk.sees(/^(?![^]*(garbled|not a Throughline server))/);
  }

  await desk.follow('Library');
  await desk.press('Add');
  await desk.fill('Note', 'My cat is called Mimi.');
  await expectStoredOnce('memory.stored', '/memories', () => desk.press('Add the note'));
  await desk.role('dialog').waitFor({ state: 'detached' });
  await desk.press('Add');
  await expectStoredOnce('memory.stored', '/memories', () => pick(desk, 'a.md', 'The boiler.'));

  await desk.role('radio', 'Files').check();
  await desk.sees('No files yet');
  await expectStoredOnce('artifact.stored', '/artifacts', () => pick(desk, 'a.txt', 'a'));

  await desk.role('radio', 'Schedules').check();
  await desk.press('New schedule');
  await desk.fill('Prompt', '/tools');
  await desk.role('radio', 'Daily').check();
  await expectStoredOnce('schedule.created', '/schedules', () => desk.press('Schedule'));

  await desk.go('sessions/new');
  await expectStoredOnce('session.opened', '/sessions', () => desk.press('Call a tool'));
  await desk.page.getByLabel('Call a tool').last().click();
  await desk.role('dialog').getByRole('combobox').selectOption('memory.search');
  await desk.fill('query', 'cat');
  await expectStoredOnce('run.queued', '/messages', () => desk.press('Call'));
  await desk.role('dialog').waitFor({ state: 'detached' });
  await desk.sees('Mimi');
  await pick(desk, 'b.txt', 'b');
  await expectStoredOnce(
    'artifact.stored',
    '/artifacts',
    () => desk.say('/tools'),
    () => desk.press('Send'),
  );

  await desk.page.evaluate(() => localStorage.clear());
  await desk.page.reload();
  const { code } = await owner.expect(201, 'POST', '/v1/enrollments', {
    name: 'again',
    kind: 'web',
    scopes: ['session.read'],
  });
  await desk.fill('Code or link', code);
  await expectStoredOnce('device.registered', '/redeem', () => desk.press('Sign in'));
  await desk.isSignedIn();
});
