// Makes the README's picture: a phone and a desktop at one approval. Only the model's words are scripted.
import { fileURLToPath } from 'node:url';
import { onStage } from './stage.mjs';

const FILE = fileURLToPath(new URL('../docs/console.png', import.meta.url));
const LIST = {
  path: 'trips/lisbon.md',
  content: '# Lisbon\n- Passport and tickets\n- Rain jacket\n- Walking shoes',
};

function* speak({ messages, tools }) {
  if (!tools) return yield { content: 'A packing list for Lisbon' };
  if (!JSON.stringify(messages.at(-1)).includes('packing')) return yield { content: 'Done.' };
  yield { content: 'Three days, and **steep streets**. I will put a short list into your notes.' };
  const { name } = tools.find((tool) => tool.function.name.endsWith('write_file')).function;
  yield {
    tool_calls: [
      {
        index: 0,
        id: 'call',
        type: 'function',
        function: { name, arguments: JSON.stringify(LIST) },
      },
    ],
  };
}

await onStage(speak, async ({ link, client, browser, start }) => {
  await start(['device', '--name', 'laptop', '--share', 'notes'], /Attached/);
  for (const title of ['Questions for the landlord', 'Dinner with what is in the fridge'])
    await client.submitMessage((await client.openSession({ title })).id, title);

  const open = async (address, options) => {
    const page = await browser.newPage({ deviceScaleFactor: 2, locale: 'en-GB', ...options });
    await page.goto(address);
    return page;
  };
  const { scopes } = await client.me();
  const { url } = await client.issueEnrollment({ name: 'Phone', kind: 'mobile', scopes });
  const phone = await open(url, {
    viewport: { width: 360, height: 700 },
    isMobile: true,
    hasTouch: true,
    colorScheme: 'dark',
  });
  const desktop = await open(link, { viewport: { width: 1120, height: 700 } });

  await phone.getByRole('link', { name: 'New conversation' }).tap();
  await phone.getByRole('textbox').fill('Save a packing list for Lisbon on my laptop');
  await phone.getByRole('button', { name: 'Send' }).tap();
  await desktop.getByRole('link', { name: 'packing list' }).click();
  await phone.getByText('Needs approval', { exact: true }).waitFor();
  await phone.getByRole('link', { name: 'Approvals' }).tap();

  const pictures = [];
  for (const page of [desktop, phone]) {
    await page.getByRole('button', { name: 'Approve' }).waitFor();
    await page.getByText('…', { exact: true }).first().waitFor({ state: 'detached' });
    const style = `height:700px;border:1px solid #8888;border-radius:${page === phone ? 24 : 12}px`;
    pictures.push(
      `<img style="${style}" src="data:image/png;base64,${(await page.screenshot()).toString('base64')}">`,
    );
  }
  const sheet = await browser.newPage({
    viewport: { width: 1508, height: 702 },
    deviceScaleFactor: 1.25,
  });
  await sheet.setContent(
    `<body style="margin:0;display:flex;gap:24px">${pictures.join('')}</body>`,
  );
  await sheet.screenshot({ path: FILE, omitBackground: true });
});
