import { existsSync } from 'node:fs';
import path from 'node:path';
import { chromium } from 'playwright-core';
import { cleanUp } from './cleanup';

const candidates = (process.env.PATH ?? '')
  .split(path.delimiter)
  .flatMap((folder) =>
    ['chromium', 'chromium-browser', 'google-chrome'].map((name) => path.join(folder, name)),
  );

/** Where there is none, tests that need it are skipped; but never in CI. */
const executablePath = process.env.TEST_BROWSER ?? candidates.find(existsSync);
export const itInBrowser = executablePath || process.env.CI ? it : it.skip;

export async function openBrowser() {
  const browser = await chromium.launch({
    executablePath,
    args: ['--disable-gpu', '--disable-quic'],
  });
  cleanUp.add(() => browser.close());
  return browser;
}
