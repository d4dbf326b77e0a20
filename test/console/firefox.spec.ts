import path from 'node:path';
import { Daemon } from '../support/daemon';
import { FakeModel } from '../support/fake-model';
import { itInFirefox, openFirefox } from '../support/firefox';
import { Server } from '../support/server';
import { until } from '../support/until';
import { DESKTOP } from '../support/visitor';

itInFirefox("signs in, has a device's tool called, approves, and shows the result", async () => {
  const model = await FakeModel.start();
  const [browser, server] = await Promise.all([openFirefox(), Server.start({ env: model.env })]);
  const owner = await server.newOwner();
  const daemon = await Daemon.start(await owner.newDevice('laptop'));
  const { scopes } = await owner.read('/v1/me');
  const device = { name: 'Firefox', kind: 'web', scopes };
  const { code } = await owner.expect(201, 'POST', '/v1/enrollments', device);

  const [page] = await browser.pages();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  let shown;
  const sees = (pattern) =>
    until(
      async () => pattern.test((shown = await page.evaluate('document.body.innerText'))),
      () => `${pattern} in Firefox, which shows: ${shown}`,
    );
  await page.setViewport(DESKTOP.viewport);
  await page.goto(`${server.url}/enroll#${code}`);
  await page.locator('textarea').fill('Save it');
  await page.locator('[aria-label=Send]').click();

  (await model.next()).call('write_file', { path: 'hello.txt', content: 'Hello' }).finish();
  await sees(/device\.laptop\.write_file\s+Needs approval[^]*hello\.txt/);
  await page.locator('button::-p-text(Approve)').click();
  (await model.next()).text('It has $2^2+1$ bytes.\n\n```sh\ncat "hello.txt"\n```').finish();
  await sees(/Succeeded[^]*Approved by Firefox[^]*It has/);
  expect(daemon.read('hello.txt')).toBe('Hello');
  await page.waitForSelector('math msup');
  await page.waitForSelector('.hljs-string');

  // The list changes only through the device link, which a shared worker holds.
  const [session] = await owner.all('/v1/sessions');
  await owner.expect(200, 'PATCH', `/v1/sessions/${session.id}`, { title: 'Renamed elsewhere' });
  await sees(/Today\s+Renamed elsewhere/);
  expect(faults).toEqual([]);
  const folder = process.env.TEST_SCREENSHOTS;
  if (folder) await page.screenshot({ path: path.join(folder, 'firefox.png') });
});
