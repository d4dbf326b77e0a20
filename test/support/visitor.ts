import { readFileSync } from 'node:fs';
import path from 'node:path';
import { Api } from './api';
import { cleanUp } from './cleanup';
import { until } from './until';

const AXE = readFileSync(require.resolve('axe-core/axe.min.js'), 'utf8');

export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };
export const DESKTOP = { viewport: { width: 1360, height: 860 } };

/** The service worker is costly to install, so only a visitor of such a shape has it. */
export const withServiceWorker = (shape) => ({ ...shape, serviceWorkers: 'allow' });

/** One browser profile at the console. Its test fails if a page throws, breaks its policy or asks another host. */
export class Visitor {
  faults = [];
  theme = 'light';

  static async arrive(browser, shape, link) {
    const context = await browser.newContext({
      serviceWorkers: 'block',
      ...shape,
      locale: 'en-GB',
      reducedMotion: 'reduce',
    });
    context.setDefaultTimeout(45_000);
    const visitor = new Visitor(
      context,
      new URL(link).origin,
      shape.isMobile ? 'phone' : 'desktop',
    );
    cleanUp.add(() => context.close().then(() => expect(visitor.faults).toEqual([])));
    visitor.page = await visitor.newTab(link);
    return visitor;
  }

  /** As a new device of the owner's. `via` is a relay in front of the server. */
  static async signIn(browser, shape, owner, { via = owner, ...device } = {}) {
    const [name, kind] = shape.isMobile ? ['Phone', 'mobile'] : ['Desk', 'web'];
    const { scopes } = await owner.read('/v1/me');
    const { code } = await owner.expect(201, 'POST', '/v1/enrollments', {
      name,
      kind,
      scopes,
      ...device,
    });
    return (await Visitor.arrive(browser, shape, `${via.url}/enroll#${code}`)).isSignedIn();
  }

  constructor(
    readonly context,
    readonly url,
    readonly size,
  ) {
    context.on('weberror', (fault) => this.faults.push(fault.error().stack));
    context.on('dialog', (dialog) => this.faults.push(`A script said ${dialog.message()}`));
    context.on(
      'console',
      (line) => /Content Security|Trusted/.test(line.text()) && this.faults.push(line.text()),
    );
    context.on(
      'request',
      (request) => new URL(request.url()).origin !== url && this.faults.push(request.url()),
    );
  }

  async newTab(address = this.url) {
    const page = await this.context.newPage();
    await page.goto(address);
    return page;
  }

  async isSignedIn() {
    await this.role('navigation').waitFor();
    this.api = new Api(
      this.url,
      await this.page.evaluate("localStorage.getItem('throughline.token')"),
    );
    this.id = (await this.api.read('/v1/me')).deviceId;
    return this;
  }

  go(place) {
    return this.page.goto(`${this.url}/#/${place}`);
  }

  role(role, name = undefined) {
    return this.page.getByRole(role, { name, exact: true });
  }

  press(name) {
    const button = this.role('button', name).last();
    return this.size === 'phone' ? button.tap() : button.click();
  }

  follow(name) {
    return this.page.getByRole('link', { name }).first().click();
  }

  fill(label, text) {
    return this.page.getByLabel(label).last().fill(text);
  }

  async say(text) {
    await this.role('textbox', 'Message').fill(text);
    await this.press('Send');
  }

  /** Waits until the rendered text matches. */
  sees(pattern, within = this.page.locator('body')) {
    let text;
    return until(
      async () => {
        text = await within.innerText();
        return typeof pattern === 'string' ? text.includes(pattern) : pattern.test(text);
      },
      () => `${pattern} on the ${this.size}, which shows: ${text.slice(-2000)}`,
    );
  }

  /** Tells whether all of a part of the conversation shows without scrolling. */
  async hasInView(part) {
    const [box, view] = await onEach([part, this.role('region', 'Messages')], (it) =>
      it.boundingBox(),
    );
    return box.y >= view.y && box.y + box.height <= view.y + view.height;
  }

  /** Nothing may be too wide, and axe may find nothing serious in either theme. */
  async inspect(name) {
    await this.inspectIn(this.theme, name);
    // The themes differ only in their colours.
    await this.useTheme(this.theme === 'light' ? 'dark' : 'light');
    await this.runAxe(name, ['color-contrast']);
  }

  async inspectIn(theme, name) {
    const { page } = this;
    await this.useTheme(theme);
    await until(() => page.evaluate("!document.querySelector('.loading')"));
    if (!(await page.evaluate("'axe' in window"))) await page.evaluate(AXE);
    await this.runAxe(name);
    const tooWide = await page.evaluate(() =>
      [...document.querySelectorAll('html, nav, .scroller, dialog')]
        .filter((it) => it.scrollWidth > it.clientWidth)
        .map((it) => it.className || it.tagName),
    );
    this.faults.push(...tooWide.map((it) => `${name}: ${it} is too wide`));
  }

  async useTheme(theme) {
    if (theme !== this.theme) await this.page.emulateMedia({ colorScheme: theme });
    this.theme = theme;
  }

  /** `TEST_SCREENSHOTS` names a folder for pictures. */
  async runAxe(name, runOnly = undefined) {
    const { page, size, theme } = this;
    const found = await page.evaluate(findSeriousViolations, runOnly);
    this.faults.push(...found.map((it) => `${name}, ${theme}: ${it}`));
    const folder = process.env.TEST_SCREENSHOTS;
    if (folder) await page.screenshot({ path: path.join(folder, `${name}-${size}-${theme}.png`) });
  }
}

/** This runs in the page. Rules whose violations are never serious are not run at all. */
async function findSeriousViolations(runOnly) {
  const { axe } = window;
  const mild = axe._audit.rules.filter(({ impact }) => ['minor', 'moderate'].includes(impact));
  const { violations } = await axe.run({
    ...(runOnly && { runOnly }),
    rules: Object.fromEntries(mild.map(({ id }) => [id, { enabled: false }])),
    resultTypes: ['violations'],
    selectors: false,
    preload: false,
  });
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id} at ${html}`));
}

/** Inspects a screen that two visitors show, one of them in each theme. */
export function inspectBoth([one, other], name) {
  const opposite = one.theme === 'light' ? 'dark' : 'light';
  return Promise.all([one.inspectIn(one.theme, name), other.inspectIn(opposite, name)]);
}

/** Does the same on each, at once. */
export function onEach(visitors, work) {
  return Promise.all(visitors.map(work));
}
