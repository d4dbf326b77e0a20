import { createServer } from 'node:http';
import { json, text as textOf } from 'node:stream/consumers';
import { WebSocketServer } from 'ws';
import { listen } from '../ports';
import { until } from '../until';
import { Service } from './service';
import { SlackFiles } from './slack-files';

const BOT = 'UBOT';
const APP_TOKEN = 'xapp-stand-in-secret';
const BOT_TOKEN = 'xoxb-stand-in-secret';
const SCOPES = {
  'conversations.join': 'channels:join',
  'conversations.open': 'im:write',
  'files.info': 'files:read',
  'files.getUploadURLExternal': 'files:write',
  'files.completeUploadExternal': 'files:write',
};
const HISTORY_SCOPES = { D: 'im:history', C: 'channels:history', G: 'groups:history' };
/** The app lacks `channels:join` unless a test adds it, so that the bot stays out of a room. */
export const USUAL_SCOPES = [
  ...Object.values(HISTORY_SCOPES),
  'im:write',
  'files:read',
  'files:write',
];
const refusal = (error) => ({ ok: false, error });
const REFUSALS = {
  throttled: [429],
  broken: [503],
  blocked: [200, refusal('channel_not_found')],
  formatting: [200, refusal('invalid_blocks')],
  tooLarge: [200, refusal('file_upload_size_restricted')],
};

/** Slack gives some apps no more than this, whatever they ask for. */
const PAGE_SIZE = 15;
const RESPONSES_PER_URL = 5;
const RESPONSE_URL_MS = 30 * 60 * 1000;

/**
 * Speaks Socket Mode and the Web API. What was not acknowledged comes again on the next connection.
 * The bot is a member of the rooms in which it was mentioned, and may post in no other.
 */
export class SlackService extends Service {
  limit = 4000;
  unacknowledged = new Map();
  envelopes = 0;
  joined = new Set();
  /** Each slash command, by the path of its response URL. */
  commands = new Map();
  /** All messages, by channel and `ts`. */
  history = new Map();
  scopes = USUAL_SCOPES;
  files = new SlackFiles(this);
  deletedTopics = new Set();
  /** Gives 'throttled' or 'broken' for a request for history that is to be refused. */
  refusesHistory = () => undefined;
  /** While it is set, no connection opens, and Slack gives up on each new event. */
  isCutOff = false;
  times = new Map();
  lastMicroseconds = 0;

  static async start() {
    const service = new SlackService();
    const server = createServer(async (request, response) => {
      if (service.commands.has(request.url)) {
        const [status, body] = service.respond(request.url, await json(request));
        return response.writeHead(status).end(body);
      }
      if (!request.url.startsWith('/api/')) return service.files.serve(request, response);
      const method = request.url.replace('/api/', '');
      const form = Object.fromEntries(new URLSearchParams(await textOf(request)));
      const isKnown =
        request.headers.authorization ===
        `Bearer ${method.startsWith('apps.') ? APP_TOKEN : BOT_TOKEN}`;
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
      appToken: APP_TOKEN,
      botToken: BOT_TOKEN,
      apiRoot: `http://127.0.0.1:${service.port}/api`,
    };
    return service;
  }

  idFor = (n) => `U${n}`;
  groupIdFor = (n) => `C${n}`;

  call(method, raw) {
    if (method === 'auth.test') return [200, { ok: true, user_id: BOT }];
    if (method === 'apps.connections.open')
      return this.isCutOff ? [503] : [200, { ok: true, url: `ws://127.0.0.1:${this.port}` }];
    const isHistory = /^conversations.(history|replies)$/.test(method);
    const scope = isHistory ? HISTORY_SCOPES[raw.channel?.[0]] : SCOPES[method];
    if (scope && !this.scopes.includes(scope)) return [200, refusal('missing_scope')];
    if (method === 'conversations.join') {
      if (!raw.channel.startsWith('C')) return [200, refusal('channel_not_found')];
      this.joined.add(raw.channel);
      return [200, { ok: true }];
    }
    if (method.startsWith('conversations.'))
      return REFUSALS[this.refusesHistory(raw)] ?? [200, this.conversations(method, raw)];
    if (method === 'files.completeUploadExternal') {
      if (!/^[CGD]/.test(raw.channel_id)) return [200, refusal('invalid_arguments')];
      const files = JSON.parse(raw.files).map(({ id }) => this.files.stored.get(id));
      return this.post({ ...raw, channel: raw.channel_id, text: '' }, files);
    }
    return method === 'chat.postMessage' ? this.post(raw, []) : [200, this.files[method](raw)];
  }

  post(raw, files) {
    if (raw.text.length > this.limit) return [200, refusal('msg_too_long')];
    if (/"text":""|"elements":\[\]/.test(raw.blocks)) return REFUSALS.formatting;
    if (/^[CG]/.test(raw.channel) && !this.joined.has(raw.channel))
      return [200, refusal(raw.channel.startsWith('C') ? 'not_in_channel' : 'channel_not_found')];
    const to = [raw.channel.replace(/^D/, 'U'), raw.thread_ts].filter(Boolean).join(' ');
    if (this.deletedTopics.has(to)) return [200, refusal('cannot_reply_to_message')];
    const blocks = raw.blocks && JSON.parse(raw.blocks);
    const buttons = blocks?.find(({ type }) => type === 'actions')?.elements.map((it) => it.value);
    const ts = this.now();
    const refused = this.accept({ to, text: unescaped(raw.text), buttons, files, raw, ts });
    if (refused) return REFUSALS[refused];
    this.keepReply(raw.channel, raw.text, { thread_ts: raw.thread_ts, ts, blocks });
    return [200, { ok: true, channel: raw.channel.replace(/^U/, 'D'), ts }];
  }

  /** History has no replies, begins with the newest, and knows a chat only by its own id. */
  conversations(method, { users, channel, ts, limit, cursor }) {
    if (method === 'conversations.open')
      return users?.startsWith('U')
        ? { ok: true, channel: { id: users.replace('U', 'D') } }
        : refusal('user_not_found');
    if (!/^[CDG]/.test(channel)) return refusal('channel_not_found');
    if (cursor && !/^after:[\d.]+$/.test(cursor)) return refusal('invalid_cursor');

    const all = [...this.history.values()]
      .filter((message) => message.channel === channel)
      .sort((a, b) => a.ts.localeCompare(b.ts))
      .map(({ channel: _, channel_type: __, ...message }) => message);
    const repliesTo = (parent) => all.filter(({ thread_ts }) => thread_ts === parent.ts);
    const parents = all
      .filter(({ thread_ts }) => !thread_ts)
      .map((it) => {
        const latest_reply = repliesTo(it).at(-1)?.ts;
        return latest_reply ? { ...it, thread_ts: it.ts, latest_reply } : it;
      });
    const parent = parents.find((it) => it.ts === ts);
    if (method === 'conversations.replies' && !parent) return refusal('thread_not_found');
    const listed = parent ? [parent, ...repliesTo(parent)] : parents.reverse();
    const rest = listed.slice(listed.findIndex((it) => `after:${it.ts}` === cursor) + 1);
    const messages = rest.slice(0, Math.min(limit ?? PAGE_SIZE, PAGE_SIZE));
    const has_more = rest.length > messages.length;
    const next_cursor = has_more ? `after:${messages.at(-1).ts}` : '';
    return { ok: true, messages, has_more, response_metadata: { next_cursor } };
  }

  keep(message) {
    this.history.set(`${message.channel} ${message.ts}`, message);
  }

  keepReply(to, text, more) {
    const channel = to.replace(/^U/, 'D');
    this.keep({ type: 'message', user: BOT, bot_id: 'B1', channel, text, ts: this.now(), ...more });
  }

  /** A `ts` is a time, and no two are the same. */
  now() {
    this.lastMicroseconds = Math.max(this.lastMicroseconds + 1, Date.now() * 1000 + 1);
    return String(this.lastMicroseconds).replace(/\d{6}$/, '.$&');
  }

  /** Runs the step while the server has no connection, for longer than Slack repeats an event. */
  async duringOutage(step) {
    this.isCutOff = true;
    this.drop();
    try {
      await step();
    } finally {
      this.isCutOff = false;
    }
  }

  respond(path, raw) {
    const command = this.commands.get(path);
    if (Date.now() - command.issuedAt > RESPONSE_URL_MS) return [404, 'expired_url'];
    if ((command.uses += 1) > RESPONSES_PER_URL) return [404, 'used_url'];
    if (!raw.text) return [400, 'no_text'];
    const onlyFor = raw.response_type === 'in_channel' ? undefined : command.user;
    const fields = Object.entries(raw).map(([name, value]) => [
      name,
      name === 'blocks' ? JSON.stringify(value) : String(value),
    ]);
    const message = { to: command.channel, onlyFor, text: unescaped(raw.text) };
    return this.accept({ ...message, raw: Object.fromEntries(fields) }) ? [503] : [200, 'ok'];
  }

  /** A private channel, which a bot outside it cannot even see. */
  privateRoom() {
    const room = this.room();
    return Object.assign(room, { id: room.id.replace('C', 'G') });
  }

  /** With `isCommand`, the text is what follows the app's slash command. */
  deliver(letter) {
    const { serial, from: user, text: typed, room, press, isCommand, sentAt, edits } = letter;
    const { files = [], inReplyTo, thread = inReplyTo?.ts, fields } = letter;
    const [channel, thread_ts = thread] = (press?.to ?? room?.id ?? user)
      .replace(/^U/, 'D')
      .split(' ');
    if (!this.times.has(serial))
      this.times.set(serial, sentAt ? `${sentAt}.${String(serial).padStart(6, '0')}` : this.now());
    const ts = this.times.get(serial);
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
    if (isCommand) {
      const path = `/commands/stand-in-secret/${serial}`;
      if (!this.commands.has(path))
        this.commands.set(path, { user, channel, issuedAt: Date.now(), uses: 0 });
      return this.envelope('slash_commands', {
        command: '/throughline',
        text,
        trigger_id: `t${serial}`,
        user_id: user,
        channel_id: channel,
        response_url: `http://127.0.0.1:${this.port}${path}`,
      });
    }
    if (room) this.joined.add(channel);
    const said = room
      ? { type: 'app_mention', text: `<@${BOT}> ${text}` }
      : { type: 'message', channel_type: 'im', text };
    const event = {
      ...said,
      user,
      channel,
      ts,
      thread_ts,
      ...(files.length > 0 && {
        subtype: 'file_share',
        files: files.map((it) => this.files.add(it)),
      }),
      ...(edits && { ts: this.times.get(edits.serial), edited: { user, ts } }),
      ...fields,
    };
    if (edits && !room) {
      const previous_message = this.history.get(`${channel} ${event.ts}`);
      const change = { subtype: 'message_changed', channel, ts, message: event, previous_message };
      this.keep(event);
      return this.envelope('events_api', { event: { type: 'message', ...change } });
    }
    this.keep(event);
    return this.envelope('events_api', { type: 'event_callback', event_id: `Ev${serial}`, event });
  }

  envelope(type, payload) {
    if (this.isCutOff) return undefined;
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
    for (const element of inlineElementsOf(raw))
      expect(element.type === 'text' || (element.type === 'link' && !element.text)).toBe(true);
  }

  boldIn({ raw }) {
    return inlineElementsOf(raw).flatMap(({ text, style }) => (style?.bold ? text : []));
  }
}

function inlineElementsOf({ blocks = '[]' }) {
  return JSON.parse(blocks)
    .filter(({ type }) => type !== 'actions')
    .flatMap(({ elements }) => elements.flatMap((it) => it.elements));
}

function unescaped(text) {
  return text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
}
