import { chromium } from 'playwright-core';
import { cleanUp } from './cleanup';
import { isExpected, pathOf } from './programs';

export const itInBrowser = isExpected('chromium') ? it : it.skip;

export async function openBrowser() {
  const browser = await chromium.launch({
    executablePath: pathOf('chromium'),
    args: ['--disable-gpu', '--disable-quic'],
  });
  cleanUp.add(() => browser.close());
  return browser;
}
