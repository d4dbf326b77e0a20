import { chromium } from 'playwright-core';
import { cleanUp } from './cleanup';
import { findProgram, isExpected, pathOf } from './programs';

export const itInBrowser = isExpected('chromium') ? it : it.skip;

/** A test's pages need no WebGL, and close before V8's optimisers have paid off. */
const FRUGAL = [
  '--disable-gpu',
  '--disable-software-rasterizer',
  '--in-process-gpu',
  '--js-flags=--no-opt --no-maglev',
];

/** The headless shell is Chromium at half the cost. It has no notifications and installs no apps. */
export async function openBrowser({ isWhole = Boolean(process.env.TEST_BROWSER) } = {}) {
  const browser = await chromium.launch({
    executablePath: (!isWhole && findProgram('chromium-headless-shell')) || pathOf('chromium'),
    args: [
      ...FRUGAL,
      '--disable-quic',
      '--no-proxy-server',
      '--host-resolver-rules=MAP home.test 127.0.0.1',
    ],
  });
  cleanUp.add(() => browser.close());
  return browser;
}
