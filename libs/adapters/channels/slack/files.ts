import type { WebClient } from '@slack/web-api';
import { TRANSFER_TIMEOUT_MS } from '../channel';
import { Unreadable } from '../inbound';
import type { Download } from './contents';
import { askForScope, isPermanent, throttledOr } from './errors';

const MAX_REDIRECTS = 3;
const WITHHELD = 'Slack does not give it to the app.';

/** An event may name a file only by its id, so each is looked up first. */
export function downloadsFrom(web: WebClient): Download {
  return async (id) => {
    const { file = {} } = await web.files.info({ file: id }).catch((error: unknown) => {
      if (!isPermanent(error)) throw throttledOr(error);
      const lacksScope = error.data.error === 'missing_scope';
      throw new Unreadable(lacksScope ? askForScope('files:read') : WITHHELD);
    });
    const signal = AbortSignal.timeout(TRANSFER_TIMEOUT_MS);
    let url = URL.parse(file.url_private_download ?? file.url_private ?? '');
    for (let n = 0; n <= MAX_REDIRECTS && url && isSlack(url, web.slackApiUrl); n += 1) {
      const headers = { authorization: `Bearer ${web.token ?? ''}` };
      const response = await fetch(url, { headers, redirect: 'manual', signal });
      // Slack answers a request that it refuses with its page for signing in.
      const isPage = response.headers.get('content-type')?.startsWith('text/html');
      const mayBePage = /html|slack-docs/.test(file.mimetype ?? '');
      if (response.ok && response.body && (!isPage || mayBePage)) return response.body;
      await response.body?.cancel();
      if (response.status >= 429) throw new Error(`Slack answered ${response.status}.`);
      const location = response.headers.get('location');
      url = location === null ? null : URL.parse(location, url.href);
      if (url?.searchParams.has('redir')) break;
    }
    throw new Unreadable(WITHHELD);
  };
}

/** The request carries the bot's token, so it goes to nobody but Slack. */
export function isSlack({ origin, protocol, hostname }: URL, apiUrl: string): boolean {
  const api = new URL(apiUrl);
  const isSubdomain = [api.hostname, 'slack.com'].some((host) => hostname.endsWith(`.${host}`));
  return origin === api.origin || (protocol === 'https:' && isSubdomain);
}
