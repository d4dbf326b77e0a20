import { createServer } from 'node:http';
import { launch } from 'puppeteer-core';
import { cleanUp } from './cleanup';
import { listen } from './ports';
import { isExpected, pathOf } from './programs';
import { scratchFolder } from './scratch';

export const itInFirefox = isExpected('firefox') ? it : it.skip;

/** Puppeteer's own preferences already turn off updates and most services. */
const QUIET = {
  'app.normandy.enabled': false,
  'browser.region.network.url': '',
  'browser.region.update.enabled': false,
  'browser.topsites.contile.enabled': false,
  'datareporting.usage.uploadEnabled': false,
  'dom.push.connection.enabled': false,
  'extensions.systemAddon.update.enabled': false,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'network.dns.disabled': true,
  'network.trr.mode': 5,
  'services.settings.server': 'data:,#remote-settings-dummy/v1',
  'telemetry.fog.test.localhost_port': -1,
  'toolkit.telemetry.enabled': false,
  'toolkit.telemetry.server': 'data:,',
};

/** Spare processes only cost time in a browser that opens one page. */
const FRUGAL = { 'dom.ipc.processPrelaunch.enabled': false, 'browser.newtab.preload': false };

/** Drives the real Firefox over WebDriver BiDi. All but loopback goes to a proxy that hangs up. */
export async function openFirefox() {
  const port = await listen(createServer(({ socket }) => socket.destroy()));
  const browser = await launch({
    browser: 'firefox',
    executablePath: pathOf('firefox'),
    timeout: 90_000,
    env: {
      PATH: process.env.PATH,
      HOME: scratchFolder(),
      MOZ_CRASHREPORTER_DISABLE: '1',
      // Without this, a release build ignores the preference for its settings server.
      MOZ_REMOTE_SETTINGS_DEVTOOLS: '1',
    },
    extraPrefsFirefox: {
      ...QUIET,
      ...FRUGAL,
      'network.proxy.type': 1,
      'network.proxy.http': '127.0.0.1',
      'network.proxy.http_port': port,
      'network.proxy.ssl': '127.0.0.1',
      'network.proxy.ssl_port': port,
      'network.proxy.allow_bypass': false,
      'network.proxy.failover_direct': false,
    },
  });
  cleanUp.add(() => browser.close());
  return browser;
}
