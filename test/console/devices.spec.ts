import { call, without } from '../support/api';
import { itInBrowser, openBrowser } from '../support/browser';
import { TelegramService } from '../support/channels/telegram';
import { Daemon } from '../support/daemon';
import { TOOLS, silence } from '../support/fake-device';
import { Relay } from '../support/ports';
import { whileReading } from '../support/postgres';
import { Throughline, run } from '../support/processes';
import { isExpected } from '../support/programs';
import { Receiver } from '../support/receiver';
import { scratchFolder } from '../support/scratch';
import { Server } from '../support/server';
import { range, until } from '../support/until';
import {
  DESKTOP,
  PHONE,
  Visitor,
  inspectBoth,
  onEach,
  withServiceWorker,
} from '../support/visitor';
import { newSubscription } from '../support/web-push';

const EVERYTHING = { manager: true, roles: ['admin', 'auditor'] };

let browser, telegram, server, owner;
beforeAll(async () => {
  if (!isExpected('chromium')) return;
  telegram = await TelegramService.start();
  const config = {
    surfaces: { telegram: telegram.config },
    push: { allowPrivateHosts: ['127.0.0.1'] },
  };
  [browser, server] = await Promise.all([openBrowser(), Server.start({ config, hasLink: true })]);
});
beforeEach(async () => (owner = await server.newOwner()));

const dialog = (visitor) => visitor.role('dialog');

itInBrowser(
  'opens every screen by the printed link, once, and calls a tool without a model',
  async () => {
    const [link] = await server.process.prints(/\S+\/enroll#\S+/);
    const desktop = await (
      await Visitor.arrive(browser, withServiceWorker(DESKTOP), link)
    ).isSignedIn();
    expect(desktop.page.url()).toBe(`${server.url}/#/sessions`);
    await desktop.sees(
      /Conversations\s+Approvals\s+Library\s+Devices\s+Audit\s+Operations\s+Settings/,
      desktop.role('navigation'),
    );
    const phone = await Visitor.arrive(browser, PHONE, link);
    await phone.sees(/code/, phone.role('alert'));
    await phone.inspect('sign-in');
    const { stdout } = await run(['open', '--name', 'Phone'], server.env);
    await phone.fill('Code or link', /\S+#\S+/.exec(stdout)[0]);
    await phone.press('Sign in');
    const both = [await phone.isSignedIn(), desktop];

    const daemon = await Daemon.start(await server.root.newDevice('laptop'));
    await phone.follow('New conversation');
    await onEach(both, (it) => it.sees(/No model is configured[^]*THROUGHLINE_MODEL/));
    await inspectBoth(both, 'no-model');
    await phone.press('Call a tool');
    await phone.role('combobox', /^Tool/).selectOption('device.laptop.write_file');
    await phone.fill('path', 'hello.txt');
    await phone.fill('content', 'two\nlines');
    await phone.inspect('tool-form');
    await phone.press('Call');
    await desktop.follow('Approvals');
    await desktop.sees('hello.txt');
    await desktop.inspect('approvals');
    await desktop.press('Approve');
    await phone.sees('Succeeded');
    expect(daemon.read('hello.txt')).toBe('two\nlines');
    await phone.press('Explain');
    await phone.sees(
      /Asked by Phone[^]*Approved by Browser[^]*Sent to laptop[^]*Succeeded/,
      dialog(phone),
    );
    await phone.inspect('explanation');
    await phone.press('Close');

    await onEach(both, async (it) => {
      await it.follow('Audit');
      await it.sees(/Browser[^]*laptop[^]*\/call device/, it.role('list', 'Lanes'));
    });
    await inspectBoth(both, 'audit');
    await desktop.role('combobox', 'Type').selectOption('Approvals');
    await desktop.sees(/Event \d+ of \d+[^]*approval\.resolved[^]*Approved by Browser/);
    await desktop.role('slider', 'Event').press('ArrowLeft');
    await desktop.sees(/approval\.requested[^]*State at that moment[^]*Open calls\s+1/);
    await desktop.inspect('audit-of-a-call');
    await desktop.role('combobox', 'Of').selectOption('Browser');
    await desktop.sees(/Status\s+Online\s+Roles\s+manager, admin, auditor/);
    await desktop.fill('At', '2020-01-01T00:00');
    await desktop.sees('The device did not exist then');

    await phone.role('radio', 'Calls').check();
    await phone.fill('Words', 'write HELLO.txt');
    await phone.sees(
      /write_file path="hello.txt"[^]*Asked by Phone\s+Approved by Browser\s+On laptop/,
    );
    await phone.inspect('call-search');
    await phone.press('Approver: All');
    await phone.fill('Name', 'pho');
    await phone.sees(/All\s+Phone\s+device \w+\s*$/, dialog(phone));
    await phone.inspect('picker');
    await phone.press(/^Phone/);
    await phone.sees('No call matches');

    await desktop.press('Export…');
    const cwd = scratchFolder();
    for (const button of ['Save as throughline-key.pem', 'Export the whole log']) {
      const [download] = await Promise.all([
        desktop.page.waitForEvent('download'),
        desktop.press(button),
      ]);
      await download.saveAs(`${cwd}/${download.suggestedFilename()}`);
    }
    const command = await desktop.page.getByText('audit verify').innerText();
    expect(await new Throughline(command.split(' ').slice(2), {}, { cwd }).ended()).toMatchObject({
      code: 0,
    });
    await desktop.sees('Everything is sealed');
    await desktop.inspect('seals');
    await desktop.page.keyboard.press('Escape');

    await desktop.follow('Devices');
    await desktop.follow('laptop');
    await desktop.press('Allow');
    await desktop.sees(
      /for 72 hours[^]*Its last delegation is valid until[^]*Received a delegation/,
    );
    await desktop.inspect('offline-work');

    await onEach(both, (it) => it.follow('Operations'));
    await whileReading(server.env.DATABASE_URL, 'throughline.keys', async () => {
      await desktop.press('Rebuild keys');
      await desktop.press('Cancel the rebuild of keys');
      await desktop.sees('Cancelled the rebuild of keys.');
    });
    await desktop.press('Rebuild sessions');
    await desktop.sees('Rebuilt sessions.');
    await onEach(both, (it) => it.sees(/sessions\s+Version \d+\s+Up to date/));
    await inspectBoth(both, 'operations');
    await onEach(both, (it) => it.follow('Settings'));
    await inspectBoth(both, 'settings');
    const labelSizes = await phone.page
      .locator('nav a')
      .evaluateAll((tabs) => tabs.map((tab) => parseFloat(getComputedStyle(tab).fontSize)));
    expect(labelSizes.filter((size) => size > 9.5)).toHaveLength(7);
  },
);

itInBrowser(
  'enrols a phone, shares a link between tabs, narrows it, and signs it out at once',
  async () => {
    const desktop = await Visitor.signIn(browser, DESKTOP, owner, { manager: true });
    await desktop.follow('Devices');
    await desktop.press('Add a device');
    await desktop.role('radio', 'Approve only').check();
    await desktop.inspect('add-a-device');
    await desktop.press('Make a code');
    await desktop.sees(/A phone cannot reach this server yet[^]*THROUGHLINE_PUBLIC_URL/);
    await desktop.inspect('out-of-reach');
    const phone = await (
      await Visitor.arrive(browser, PHONE, await desktop.page.getByText('/enroll#').innerText())
    ).isSignedIn();
    await desktop.sees('Phone has joined');
    await desktop.press('Done');
    await phone.sees(/^Approvals\s+Settings$/, phone.role('navigation'));
    await desktop.sees(/Phone\s+Phone\s+Online/);

    const tab = await phone.newTab();
    await tab.getByText('Nothing is waiting').waitFor();
    await desktop.page.getByRole('link', { name: /^Phone/ }).click();
    await desktop.press('Edit scopes');
    await desktop.page.getByLabel('session.read').check();
    await desktop.inspect('scopes');
    await owner.setScopes(phone, ['approval.read']);
    await until(async () => !(await desktop.page.getByLabel('approval.resolve').isChecked()));
    await desktop.press('Save');
    await phone.follow('Devices');
    await tab.getByRole('link', { name: 'Conversations' }).waitFor();
    await phone.sees(/Desk\s+Browser\s+Online/);
    await desktop.sees(/Scopes changed by Desk[^]*Came online[^]*Enrolled by Desk/);
    await Promise.all([phone.inspect('devices'), desktop.inspect('device')]);
    const history = await owner.all(`/v1/devices/${phone.id}/history`);
    expect(history.filter(({ type }) => type === 'device.attached')).toHaveLength(1);

    await desktop.press('Revoke…');
    await desktop.press('Revoke');
    await phone.sees('its access has been revoked');
    await phone.sees('its access has been revoked', tab.locator('body'));
    expect(
      await phone.page.evaluate('JSON.stringify([localStorage, sessionStorage])'),
    ).not.toContain(phone.api.token);
    await desktop.sees('Revoked by Desk');
  },
);

itInBrowser('shows what a revoked device did, and reads back as far as the log goes', async () => {
  const { root } = server;
  const stolen = await root.newDevice('stolen', undefined, { manager: true });
  await stolen.newDevice('backdoor');
  const session = await stolen.openSession({ title: 'Plunder' });
  const note = call('memory.remember', { text: '<b>Pay</b> Mallory' });
  const waiting = await stolen.say(session, note);
  await stolen.approve(waiting);
  await stolen.finished(waiting.id);
  await stolen.say(
    session,
    range(110)
      .map(() => call('none'))
      .join('\n'),
  );
  await root.expect(200, 'POST', `/v1/devices/${stolen.id}/revoke`, {
    keep: (await root.read(`/v1/devices/${stolen.id}/issued`)).items.map(({ id }) => id),
  });

  const desktop = await Visitor.signIn(browser, DESKTOP, root, { name: 'Audit', ...EVERYTHING });
  await desktop.go(`devices/${stolen.id}`);
  await desktop.follow('see what it did');
  await desktop.sees(
    /What stolen did[^]*1 credential that can still be used[^]*backdoor[^]*Still valid[^]*Approved or denied\s+Plunder[^]*Memories that remain\s+<b>Pay<\/b> Mallory[^]*Asked by stolen/,
  );
  await desktop.inspect('impact');
  await desktop.fill('Lost since', '2999-01-01T00:00');
  await desktop.sees(/Issued\s+None/);

  await desktop.go('audit');
  await desktop.press('Conversation: All');
  await desktop.fill('Name', 'plun');
  await desktop.press(/^Plunder/);
  await desktop.follow('Settings');
  await desktop.follow('Audit');
  await desktop.sees(/Conversation\s+Plunder[^]*Event 200 of the last 200/);
  await desktop.press('Load earlier events');
  const { length } = await root.stream(`session-${session.id}`);
  await desktop.sees(`Event ${length} of ${length}`);
  await root.say(session, 'live');
  await desktop.sees(new RegExp(`Event ${length} of (?!${length})`));
});

itInBrowser(
  'revokes what a lost device enrolled unless it is kept, and signs out one that was away',
  async () => {
    const relay = await Relay.to(server.url);
    const lost = await owner.newDevice('lost', undefined, { manager: true });
    const kept = await lost.newDevice('kept');
    const away = await Visitor.signIn(browser, DESKTOP, lost, { via: relay });
    const phone = await Visitor.signIn(browser, PHONE, owner, { manager: true });
    relay.set('down');
    await phone.go(`devices/${lost.id}`);
    await phone.press('Revoke…');
    await phone.role('checkbox', /kept, from lost/).uncheck();
    await phone.inspect('revoke');
    await phone.press('Revoke');
    await phone.sees(/Status\s+Revoked/);
    await dialog(phone).waitFor({ state: 'detached' });
    relay.set('up');
    await phone.sees(`throughline audit impact --device ${lost.id}`);
    await away.sees('its access has been revoked');
    await away.inspect('sign-in');
    expect(await owner.read(`/v1/devices/${kept.id}`)).toMatchObject({ status: 'active' });

    const added = await phone.api.newDevice('added');
    await phone.follow('Settings');
    await phone.press('Sign out…');
    await phone.press('Sign out');
    await phone.sees(/Sign in to Throughline\s+Run/);
    expect(await owner.read(`/v1/devices/${phone.id}`)).toMatchObject({ status: 'revoked' });
    expect((await added.get('/v1/me')).status).toBe(200);
  },
);

itInBrowser(
  'shows a QR code where a phone could reach the server, and works without TLS',
  async () => {
    const via = { url: server.url.replace('127.0.0.1', 'home.test') };
    const { code } = await owner.expect(201, 'POST', '/v1/enrollments', {
      name: 'Desk',
      kind: 'web',
      scopes: without(),
      manager: true,
    });
    const desktop = await Visitor.arrive(browser, DESKTOP, `${via.url}/enroll#${code}`);
    await desktop.follow('Devices');
    await desktop.sees(/Desk\s+This device\s+Online/);
    await desktop.press('Add a device');
    await desktop.press('Make a code');
    await desktop.role('img', 'QR code of the link').waitFor();
    await desktop.sees(`${via.url}/enroll#`);
    await desktop.sees('has no TLS');
    await desktop.inspect('qr-code');
    await desktop.press('Close');
    await desktop.follow('Settings');
    await desktop.sees('Notifications need the console to be served over HTTPS');
  },
);

describe("an administrator's desktop", () => {
  let desktop;
  beforeAll(async () => {
    if (isExpected('chromium'))
      desktop = await Visitor.signIn(browser, DESKTOP, server.root, EVERYTHING);
  });
  afterEach(() => expect(desktop.faults.splice(0)).toEqual([]));

  itInBrowser('lists keys with their issuers, and revokes one with what it issued', async () => {
    const { root } = server;
    const body = { name: 'backup script', roles: ['owner'] };
    const key = Object.assign(root.at(server), await root.expect(201, 'POST', '/v1/keys', body));
    const made = await key.newDevice('made by the script');
    await desktop.follow('Devices');
    await desktop.follow('Keys');
    await desktop.sees(/backup script\s+owner\s+Issued by\s+owner/);
    await desktop.inspect('keys');
    const row = desktop.page.getByRole('listitem').filter({ hasText: 'backup script' });
    await row.getByRole('button').click();
    await desktop.role('checkbox', /made by the script/).waitFor();
    await desktop.press('Revoke');
    await desktop.sees('Revoked', row);
    expect((await made.get('/v1/me')).status).toBe(401);
  });

  itInBrowser('pairs a guest on a surface, and names where the message came from', async () => {
    await desktop.follow('Devices');
    await desktop.follow('Telegram');
    await desktop.press('Pair somebody');
    await desktop.role('radio', 'A guest').check();
    await desktop.press('Make a code');
    const guest = telegram.person();
    await guest.asks(await desktop.page.getByText('/pair ').innerText(), /paired/i);
    await desktop.press('Close');
    await desktop.sees(/Somebody\s+Guest/);
    await desktop.inspect('surface');

    await guest.asks('Hello from outside', /direct agent/);
    await desktop.follow('Conversations');
    await desktop.follow('Hello from outside');
    await desktop.sees(/Somebody on Telegram\s+[\d:]+\s+Guest/);
    await desktop.follow('Devices');
    await desktop.follow('Telegram');
    await desktop.press('Unpair…');
    await desktop.press('Unpair');
    await desktop.sees(/run\.cancel\s+Revoked/);
  });
});

itInBrowser(
  'follows a long call from its approval to its end, and tells who lost a race',
  async () => {
    const laptop = await owner.newDevice('laptop');
    await (await laptop.attach()).leave();
    await owner.presenceBecomes(laptop, 'offline');
    const session = await owner.openSession({ title: 'The report' });
    const ask = (args) => owner.say(session, call('device.laptop.save', args));
    const run = await ask({
      content: range(400)
        .map((n) => `Line ${n + 1}`)
        .join('\n'),
      path: 'report.txt',
    });
    const [phone, desktop] = [
      await Visitor.signIn(browser, PHONE, owner, {
        scopes: ['approval.read', 'approval.resolve'],
      }),
      await Visitor.signIn(browser, DESKTOP, owner),
    ];
    const both = [phone, desktop];
    await onEach(both, async (it) => {
      await it.follow('Approvals');
      await it.sees(/report.txt[^]*Line 400\s+Only a part is in view[^]*Its device is asleep/);
      const [button, screen] = await Promise.all(
        [it.role('button', 'Approve'), it.page.locator('.scroller')].map((one) =>
          one.boundingBox(),
        ),
      );
      expect(button.y + button.height).toBeLessThan(screen.y + screen.height);
    });
    await inspectBoth(both, 'long-call');
    await onEach(both, async (it) => {
      await it.press('Read it all');
      await it.sees(/Line 1\n[^]*Line 400/, dialog(it));
    });
    await inspectBoth(both, 'whole-call');
    await onEach(both, async (it) => {
      await it.press('Close');
      await it.page.getByText('Give a reason').click();
      await it.fill('Reason', `Said on the ${it.size}`);
    });
    await phone.follow('Settings');
    await phone.follow('Approvals');
    await phone.press('Approve');
    await desktop.sees(
      /Phone approved device.laptop.save first[^]*not reach the agent:\s+Said on the desktop/,
    );
    await onEach(both, (it) =>
      it.sees(/Said on the phone\s+It is waiting for laptop to come online/),
    );
    await inspectBoth(both, 'approved');
    await desktop.press('Dismiss');
    const link = await laptop.attach(TOOLS, silence);
    await onEach(both, (it) => it.sees('It is running on laptop'));
    link.reply(await link.gets('call'), { ok: false, error: 'The disk is full.' });
    await onEach(both, (it) => it.sees(/It failed\.\s+The disk is full/));
    expect((await owner.finished(run.id)).calls).toMatchObject([
      { approvalReason: 'Said on the phone' },
    ]);

    // The desktop's decision is stored while the phone's is on its way.
    link.answer = () => ({ ok: true, output: 'saved' });
    for (const [decision, told] of [
      ['deny', /Desk denied device.laptop.save first\. Your approval did not count/],
      ['approve', /Desk approved device.laptop.save first\. You chose the same/],
    ]) {
      const { id, suspension } = await ask({ path: `${decision}.txt` });
      const overtake = async (route) => {
        await desktop.api.resolve(suspension.approvalId, decision);
        await route.continue();
      };
      await phone.page.route('**/resolve', overtake, { times: 1 });
      await phone.sees(`${decision}.txt`);
      await phone.press('Approve');
      await phone.sees(told);
      if (decision === 'deny') await phone.inspect('lost-race');
      await phone.press('Dismiss');
      await owner.finished(id);
    }
    await onEach(both, async (it) => {
      await it.follow('History');
      await it.sees(
        /Done\s+approve.txt[^]*Denied\s+deny.txt[^]*Denied by Desk[^]*Failed[^]*Approved by Phone/,
      );
    });
    await inspectBoth(both, 'approval-history');
    await phone.follow('approve.txt');
    await phone.sees('It was done on laptop');
  },
);

itInBrowser(
  'narrows a device from a manager that holds less, and keeps a closed form',
  async () => {
    const laptop = await owner.newDevice('laptop', ['run.write', 'sandbox.execute']);
    const phone = await Visitor.signIn(browser, PHONE, owner, {
      manager: true,
      scopes: ['session.read'],
    });
    await phone.follow('Devices');
    await phone.press('Add a device');
    await phone.fill('Name', 'Kitchen tablet');
    await phone.press('Close');
    await phone.follow('laptop');
    await phone.press('Edit scopes');
    await phone.page.getByLabel('sandbox.execute').uncheck();
    await phone.page.keyboard.press('Escape');
    await phone.press('Edit scopes');
    await phone.inspect('narrowing');
    await phone.press('Save');
    await dialog(phone).waitFor({ state: 'detached' });
    expect((await laptop.read('/v1/me')).scopes).toEqual(['run.write']);
    await phone.follow('Devices');
    await phone.press('Add a device');
    expect(await phone.role('textbox', 'Name').inputValue()).toBe('Kitchen tablet');
  },
);

itInBrowser('is approved from by keyboard alone', async () => {
  await (await owner.newDevice('laptop')).attach();
  const { id } = await owner.say(await owner.openSession(), call('device.laptop.save'));
  const { page } = await Visitor.signIn(browser, DESKTOP, owner);
  for (const name of [/^Approvals/, /^Approve$/]) {
    await until(async () => {
      await page.keyboard.press('Tab');
      return name.test(await page.evaluate('document.activeElement.textContent'));
    });
    await page.keyboard.press('Enter');
  }
  expect(await owner.finished(id)).toMatchObject({ calls: [{ outcome: 'succeeded' }] });
});

itInBrowser(
  'installs, starts without the server, and opens the approval of a tapped notification',
  async () => {
    const [relay, service] = [await Relay.to(server.url), await Receiver.start()];
    const whole = await openBrowser({ isWhole: true });
    const phone = await Visitor.signIn(whole, withServiceWorker(PHONE), owner, { via: relay });
    const devtools = await phone.context.newCDPSession(phone.page);
    const { installabilityErrors } = await devtools.send('Page.getInstallabilityErrors');
    expect(installabilityErrors.filter(({ errorId }) => errorId !== 'in-incognito')).toEqual([]);

    // The browser's own push service is out of reach here, so the test carries the push over.
    const { subscription, read } = newSubscription(`${service.url}/push`);
    await phone.context.grantPermissions(['notifications']);
    await phone.page.evaluate((fields) => {
      const made = { toJSON: () => fields, unsubscribe: async () => true };
      Object.assign(PushManager.prototype, {
        subscribe: async () => made,
        getSubscription: async () => made,
      });
    }, subscription);
    await phone.follow('Settings');
    await phone.press('Turn on');
    await phone.press('Send a test');
    await phone.sees('The push service accepted the test');
    await phone.page.getByLabel('A run has failed').click();
    await until(async () =>
      (await owner.read(`/v1/devices/${phone.id}/push`)).mutedKinds.includes('run_failed'),
    );
    await phone.inspect('notifications');

    await (await owner.newDevice('laptop')).attach();
    const { suspension } = await owner.say(
      await owner.openSession(),
      call('device.laptop.save', { note: 'pushed' }),
    );
    const data = JSON.stringify(read((await service.gets(2)).body));
    const registered = new Promise((resolve) =>
      devtools.on(
        'ServiceWorker.workerRegistrationUpdated',
        ({ registrations: [it] }) => it && resolve(it),
      ),
    );
    await devtools.send('ServiceWorker.enable');
    await phone.page.waitForFunction(() => navigator.serviceWorker.controller);
    const [worker] = phone.context.serviceWorkers();
    // Listing notifications while one is on its way to the screen makes Chromium forget it.
    await worker.evaluate(() => {
      const show = registration.showNotification.bind(registration);
      self.shown = new Promise(
        (resolve) => (registration.showNotification = (...args) => resolve(show(...args))),
      );
    });
    await devtools.send('ServiceWorker.deliverPushMessage', {
      origin: relay.url,
      registrationId: (await registered).registrationId,
      data,
    });
    const tap = async () => {
      await self.shown;
      const [notification] = await self.registration.getNotifications();
      if (notification)
        self.dispatchEvent(new NotificationEvent('notificationclick', { notification }));
      return notification?.title;
    };
    expect(await until(() => worker.evaluate(tap))).toMatch(/approval/i);
    await phone.sees('pushed');
    expect(phone.page.url()).toBe(`${relay.url}/#/approvals/${suspension.approvalId}`);

    relay.set('down');
    await phone.page.reload();
    await phone.sees('The server is out of reach');
    await phone.inspect('offline');
    relay.set('up');
    await phone.press('Approve');
    await phone.sees('Approved by Phone');
  },
);

itInBrowser('gives up a wait for a sleeping device, and marks a device as shared', async () => {
  const laptop = await owner.newDevice('laptop');
  await (await laptop.attach()).leave();
  await owner.presenceBecomes(laptop, 'offline');
  const session = await owner.openSession({ mode: 'auto', title: 'Private plans' });
  await owner.say(session, call('device.laptop.save'));
  const desktop = await Visitor.signIn(browser, DESKTOP, owner, { manager: true });
  const phone = await Visitor.signIn(browser, PHONE, owner);
  await phone.follow('Private plans');
  await phone.press('Go on without it');
  await phone.sees('The device is offline.');
  await phone.go('sessions');
  await phone.sees('Private plans');

  const { id } = (await owner.all('/v1/devices')).find(({ name }) => name === 'Phone');
  await desktop.go(`devices/${id}`);
  await desktop.press('Mark as shared…');
  await desktop.inspect('share-device');
  await dialog(desktop).getByRole('button', { name: 'Mark as shared' }).click();
  await desktop.sees('Several people');
  await phone.sees('Your conversations appear here');
  await phone.follow('Library');
  await until(() => phone.page.url().endsWith('/library/files'));
});
