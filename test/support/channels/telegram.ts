import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { Wakeup } from '#libs/platform/concurrency';
import { listen } from '../ports';
import { until } from '../until';
import { Service, partsOfForm } from './service';

const TOKEN = '4242:stand-in-secret';
const BOT = { id: 4242, is_bot: true, first_name: 'Bot', username: 'our_bot' };
const MAX_DOWNLOAD_BYTES = 20 * 1024 * 1024;
const MAX_ENTITIES = 100;

const failure = (error_code, description, parameters = undefined) => ({
  ok: false,
  error_code,
  description,
  parameters,
});
export const REFUSALS = {
  throttled: failure(429, 'Too Many Requests: retry after 1', { retry_after: 1 }),
  broken: failure(502, 'Bad Gateway'),
  blocked: failure(403, 'Forbidden: bot was blocked by the user'),
  kicked: failure(403, 'Forbidden: bot was kicked from the supergroup chat'),
  conflict: failure(409, 'Conflict: terminated by other getUpdates request'),
  formatting: failure(400, 'Bad Request: ENTITIES_TOO_LONG'),
  tooLarge: failure(413, 'Request Entity Too Large'),
};

/** Speaks the Bot API: long polls, offsets that confirm, files, and its limits. */
export class TelegramService extends Service {
  limit = 4096;
  updates = [];
  firstUpdateId = 5000;
  /** Given to the next polls, one each. */
  pollFailures = [];
  polls = 0;
  mostPolls = 0;
  news = new Wakeup();
  files = new Map();
  /** Maps the id of each group that has become a supergroup to its new one. */
  migrated = new Map();
  deletedTopics = new Set();

  static async start() {
    const service = new TelegramService();
    service.server = createServer(async (request, response) => {
      const [, isFile, token, method] = /^(\/file)?\/bot([^/]*)\/(.+)$/.exec(request.url);
      const body = await bodyOf(request).catch(() => ({}));
      if (isFile) {
        const data = token === TOKEN && service.files.get(method.replace('files/', ''))?.data;
        return response.writeHead(data ? 200 : 404).end(data || undefined);
      }
      const result =
        token === TOKEN ? await service[method](body, response) : failure(401, 'Unauthorized');
      const answer = result?.ok === false ? result : { ok: true, result };
      response
        .writeHead(answer.error_code ?? 200, { 'content-type': 'application/json' })
        .end(JSON.stringify(answer));
    });
    service.config = { token: TOKEN, apiRoot: `http://127.0.0.1:${await listen(service.server)}` };
    return service;
  }

  idFor = String;
  groupIdFor = (n) => `-100${n}`;
  getMe = () => BOT;
  answerCallbackQuery = () => true;

  async getUpdates({ offset = 0, timeout = 0, allowed_updates: allowed }, response) {
    const gone = new AbortController();
    response.on('close', () => gone.abort());
    const isDue = (update) => update.update_id >= offset && allowed.some((it) => it in update);
    this.updates = this.updates.filter(isDue);
    this.mostPolls = Math.max(this.mostPolls, (this.polls += 1));
    if (this.updates.length + this.pollFailures.length === 0)
      await this.news.wait(this.news.count, timeout * 1000, gone.signal);
    this.polls -= 1;
    return this.pollFailures.shift() ?? this.updates.filter(isDue).slice(0, 100);
  }

  getFile({ file_id }) {
    const file = this.files.get(file_id);
    if (!file) return failure(400, 'Bad Request: invalid file_id');
    if (file.bytes > MAX_DOWNLOAD_BYTES) return failure(400, 'Bad Request: file is too big');
    return { file_id, file_path: `files/${file_id}` };
  }

  sendMessage(raw) {
    const { text, entities = [], reply_markup } = raw;
    const buttons = reply_markup?.inline_keyboard.flat().map(({ callback_data }) => callback_data);
    if (text.length > this.limit || !text.trim() || !text.isWellFormed())
      return failure(400, 'Bad Request: bad text');
    if (buttons?.some((data) => Buffer.byteLength(data) > 64))
      return failure(400, 'Bad Request: BUTTON_DATA_INVALID');
    const isCut = ({ offset, length }) =>
      offset + length > text.length || !text.slice(offset, offset + length).isWellFormed();
    if (entities.some(isCut)) return failure(400, 'Bad Request: ENTITY_BOUNDS_INVALID');
    return this.post(raw, { text, buttons, files: [] });
  }

  /** Only a PNG passes for a picture here. Its header has its size. */
  sendPhoto(raw) {
    const { data } = raw.photo;
    if (data.toString('latin1', 1, 4) !== 'PNG')
      return failure(400, 'Bad Request: IMAGE_PROCESS_FAILED');
    const [width, height] = [data.readUInt32BE(16), data.readUInt32BE(20)];
    if (width + height > 10_000 || Math.max(width / height, height / width) > 20)
      return failure(400, 'Bad Request: PHOTO_INVALID_DIMENSIONS');
    return this.post(raw, { text: '', files: [raw.photo] });
  }

  sendDocument(raw) {
    if (raw.document.data.length === 0) return failure(400, 'Bad Request: file must be non-empty');
    return this.post(raw, { text: '', files: [raw.document] });
  }

  post(raw, content) {
    const { chat_id, message_thread_id } = raw;
    const migrate_to_chat_id = Number(this.migrated.get(String(chat_id)));
    if (migrate_to_chat_id)
      return failure(400, 'Bad Request: group chat was upgraded to a supergroup chat', {
        migrate_to_chat_id,
      });
    const to = [chat_id, message_thread_id].filter(Boolean).join(' ');
    if (this.deletedTopics.has(to)) return failure(400, 'Bad Request: message thread not found');
    const sent = { message_id: (this.serial += 1), from: BOT, chat: { id: Number(chat_id) } };
    return REFUSALS[this.accept({ to, ...content, raw, sent })] ?? sent;
  }

  /** Several files come as an album. `fields` are added to the message as they are. */
  deliver(letter) {
    const { serial, from: id, text, room, files = [], press, edits, inReplyTo, fields } = letter;
    const { sentAt = 1 } = edits ?? letter;
    const from = { id: Number(id), is_bot: false, first_name: 'Somebody' };
    const [chat, thread] = (press?.to ?? room?.id ?? id).split(' ').map(Number);
    const place = {
      message_id: edits?.serial ?? serial,
      date: sentAt,
      chat: { id: chat, type: chat > 0 ? 'private' : 'supergroup' },
      ...(thread && { message_thread_id: thread, is_topic_message: true }),
    };
    if (press)
      return this.update(serial, {
        callback_query: { id: `q${serial}`, from, message: place, data: text },
      });
    const { reply_markup } = inReplyTo?.raw ?? {};
    const reply_to_message = inReplyTo && { ...inReplyTo.sent, text: inReplyTo.text, reply_markup };
    const message = { ...place, from, reply_to_message, ...fields };
    if (files.length > 0) return this.deliverFiles(letter, message);
    message.text = room ? text.replace(/^\/(?!call)\w+/, '$&@our_bot') : text;
    const edited_message = { ...message, edit_date: sentAt + serial };
    return this.update(serial, edits ? { edited_message } : { message });
  }

  deliverFiles({ serial, text, files }, message) {
    const media_group_id = files.length > 1 ? `album ${serial}` : undefined;
    this.serial = Math.max(this.serial, serial + files.length);
    const items = files.map((file, n) => ({
      ...message,
      ...this.mediaOf(file),
      message_id: serial + n,
      media_group_id,
      caption: n === 0 && text ? text : undefined,
    }));
    // An album's items need not come in one batch.
    return Promise.all(
      items.map(async (item, n) => {
        if (n > 0) await until(() => this.polls === 0);
        await this.update(serial + n, { message: item });
      }),
    );
  }

  mediaOf(file) {
    const file_id = `f${this.files.size}`;
    this.files.set(file_id, file);
    const ids = { file_id, file_unique_id: file_id, file_size: file.bytes ?? file.data.length };
    const thumbnail = { file_id: 'thumbnail', file_unique_id: 't', width: 1 };
    return file.type.startsWith('image/')
      ? { photo: [thumbnail, { ...ids, width: 800 }] }
      : { document: { ...ids, file_name: file.name, mime_type: file.type } };
  }

  update(serial, content) {
    const update = { update_id: this.firstUpdateId + serial, ...content };
    this.updates.push(update);
    this.news.notify();
    return until(() => !this.updates.includes(update));
  }

  drop() {
    this.server.closeAllConnections();
  }

  assertIsText({ text, raw: { parse_mode, entities = [], link_preview_options } }) {
    expect([parse_mode, link_preview_options]).toEqual([undefined, { is_disabled: true }]);
    expect(entities.filter(({ type }) => type.startsWith('text_'))).toEqual([]);
    const code = entities.slice(0, MAX_ENTITIES).filter(({ type }) => /^(code|pre)$/.test(type));
    for (const { index } of text.matchAll(/(?<!\S)[@/]\w/g))
      expect(code.some(({ offset, length }) => offset <= index && index < offset + length)).toBe(
        true,
      );
  }

  boldIn({ text, raw: { entities } }) {
    return entities
      .filter(({ type }) => type === 'bold')
      .map(({ offset, length }) => text.slice(offset, offset + length));
  }
}

async function bodyOf(request) {
  const body = await buffer(request);
  if (!request.headers['content-type'].startsWith('multipart/')) return JSON.parse(body);
  const parts = partsOfForm(request, body);
  const valueOf = ({ data }) => parts[String(data).replace('attach://', '')] ?? String(data);
  return Object.fromEntries(
    Object.entries(parts).flatMap(([field, part]) => (part.name ? [] : [[field, valueOf(part)]])),
  );
}
