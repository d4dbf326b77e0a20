import { createServer } from 'node:http';
import { text as textOf } from 'node:stream/consumers';
import { WebSocketServer } from 'ws';
import { listen } from '../ports';
import { until } from '../until';
import { Service } from './service';

const BOT = 'UBOT';
const TOKENS = {
  'apps.connections.open': 'xapp-stand-in-secret',
  'auth.test': 'xoxb-stand-in-secret',
  'chat.postMessage': 'xoxb-stand-in-secret',
};
const REFUSALS = {
  throttled: [429],
  broken: [503],
  blocked: [200, { ok: false, error: 'channel_not_found' }],
};

/** Speaks Socket Mode and the Web API. What was not acknowledged comes again on the next connection. */
export class SlackService extends Service {
  limit = 4000;
  unacknowledged = new Map();
  envelopes = 0;

  static async start() {
    const service = new SlackService();
    const server = createServer(async (request, response) => {
      const method = request.url.replace('/api/', '');
      const form = Object.fromEntries(new URLSearchParams(await textOf(request)));
      const isKnown = request.headers.authorization === `Bearer ${TOKENS[method]}`;
      const [status, body = {}] = isKnown
        ? service.call(method, form)
        : [200, { ok: false, error: 'invalid_auth' }];
      response
        .writeHead(status, {
          'content-type': 'application/json',
          ...(status === 429 && { 'retry-after': '1' }),
        })
        .end(JSON.stringify(body));
    });
    service.sockets = new WebSocketServer({ server }).on('connection', (socket) => {
      socket.on('error', () => undefined);
      socket.on('message', (data) => service.unacknowledged.delete(JSON.parse(data).envelope_id));
      for (const frame of [{ type: 'hello' }, ...service.unacknowledged.values()])
        socket.send(JSON.stringify(frame));
    });
    service.port = await listen(server);
    service.config = {
      appToken: TOKENS['apps.connections.open'],
      botToken: TOKENS['auth.test'],
      apiRoot: `http://127.0.0.1:${service.port}/api`,
    };
    return service;
  }

  idFor = (n) => `U${n}`;
  groupIdFor = (n) => `C${n}`;

  call(method, raw) {
    if (method === 'auth.test') return [200, { ok: true, user_id: BOT }];
    if (method === 'apps.connections.open')
      return [200, { ok: true, url: `ws://127.0.0.1:${this.port}` }];
    if (raw.text.length > this.limit) return [200, { ok: false, error: 'msg_too_long' }];
    const to = [raw.channel.replace(/^D/, 'U'), raw.thread_ts].filter(Boolean).join(' ');
    const text = raw.text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
    const buttons =
      raw.blocks &&
      JSON.parse(raw.blocks)
        .at(-1)
        .elements.map(({ value }) => value);
    return REFUSALS[this.accept({ to, text, buttons, raw })] ?? [200, { ok: true }];
  }

  deliver({ serial, from: user, text: typed, room, hasMedia, press }) {
    const [channel, thread_ts] = (press?.to ?? room?.id ?? user).replace(/^U/, 'D').split(' ');
    const ts = `1700000000.${String(serial).padStart(6, '0')}`;
    if (press) {
      const actions = [{ type: 'button', value: typed, action_ts: ts }];
      return this.envelope('interactive', {
        type: 'block_actions',
        user: { id: user },
        channel: { id: channel },
        message: { thread_ts },
        actions,
      });
    }
    const text = typed.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
    const said = room
      ? { type: 'app_mention', text: `<@${BOT}> ${text}` }
      : { type: 'message', channel_type: 'im', text };
    const event = {
      ...said,
      user,
      channel,
      ts,
      thread_ts,
      ...(hasMedia && { subtype: 'file_share', files: [{ id: 'F1' }] }),
    };
    return this.envelope('events_api', { type: 'event_callback', event_id: `Ev${serial}`, event });
  }

  envelope(type, payload) {
    const envelope = { envelope_id: `e${(this.envelopes += 1)}`, type, payload };
    this.unacknowledged.set(envelope.envelope_id, envelope);
    this.tell(envelope);
    return until(() => !this.unacknowledged.has(envelope.envelope_id));
  }

  tell(frame) {
    [...this.sockets.clients].at(-1)?.send(JSON.stringify(frame));
  }

  drop() {
    for (const socket of this.sockets.clients) socket.terminate();
  }

  assertIsText({ raw }) {
    expect(raw).toMatchObject({
      mrkdwn: 'false',
      parse: 'none',
      link_names: 'false',
      unfurl_links: 'false',
      unfurl_media: 'false',
    });
    expect(raw.text).not.toMatch(/[<>]/);
  }
}
