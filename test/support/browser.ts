import { chromium } from 'playwright-core';
import { cleanUp } from './cleanup';
import { findProgram, isExpected, pathOf } from './programs';

export const itInBrowser = isExpected('chromium') ? it : it.skip;

/** The headless shell is Chromium at half the cost. It has no notifications and installs no apps. */
export async function openBrowser({ isWhole = Boolean(process.env.TEST_BROWSER) } = {}) {
  const browser = await chromium.launch({
    executablePath: (!isWhole && findProgram('chromium-headless-shell')) || pathOf('chromium'),
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--no-proxy-server',
      '--host-resolver-rules=MAP home.test 127.0.0.1',
    ],
  });
  cleanUp.add(() => browser.close());
  return browser;
}
