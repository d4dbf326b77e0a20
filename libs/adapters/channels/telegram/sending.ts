import { Api, InputFile, type GrammyError } from 'grammy';
import type { Message } from 'grammy/types';
import { SEND_TIMEOUT_MS, TRANSFER_TIMEOUT_MS } from '../channel';
import type { Address } from '../inbound';
import { REDIRECTED, Undeliverable, type OutboundFile, type Part } from '../outbound';
import { textOf } from '../spans';
import { asOneBlock, entitiesOf } from './entities';
import { isRefusal, withoutToken } from './errors';
import { referenceTo } from './updates';

const MAX_PHOTO_BYTES = 10 * 1024 * 1024;
const MAX_FILE_BYTES = 50 * 1024 * 1024;

// Apart from a migration, Telegram tells its refusals apart only by their text.
const LOST_TOPIC = /thread not found|TOPIC_(CLOSED|DELETED)|message to be replied not found/i;
const BAD_FORMATTING = /entit(y|ies)/i;
const CLOSED_ROOM =
  /kicked|not a member|chat not found|chat was (deleted|deactivated)|rights to send|WRITE_FORBIDDEN|CHAT_RESTRICTED|TOPIC_CLOSED/i;

/** Each cure changes one of these, and so is applied at most once. */
interface Attempt extends Partial<Record<'thread' | 'user', string>> {
  readonly chat: string;
  readonly hasMigrated?: boolean;
  readonly isUnformatted?: boolean;
  readonly isRedirected?: boolean;
  readonly isPhoto: boolean;
}

export class TelegramSender {
  private readonly texts: Api;
  private readonly uploads: Api;

  constructor({ token, apiRoot }: { token: string; apiRoot: string }) {
    this.texts = new Api(token, { apiRoot, timeoutSeconds: SEND_TIMEOUT_MS / 1000 });
    this.uploads = new Api(token, { apiRoot, timeoutSeconds: TRANSFER_TIMEOUT_MS / 1000 });
  }

  async send({ chat = '', thread, user }: Address, part: Part): Promise<string> {
    const [file] = part.files;
    if (file && file.bytes > MAX_FILE_BYTES)
      throw new Undeliverable('Telegram takes files of up to 50 MB.');
    const isPhoto =
      file !== undefined &&
      /^image\/(png|jpeg)$/.test(file.mediaType) &&
      file.bytes <= MAX_PHOTO_BYTES;
    for (let attempt: Attempt = { chat, thread, user, isPhoto }; ;) {
      try {
        return referenceTo(await (file ? this.upload(attempt, file) : this.write(attempt, part)));
      } catch (error) {
        if (!isRefusal(error)) throw withoutToken(error);
        const cure = cureFor(error, attempt);
        if (!cure) throw new Undeliverable(error.description);
        attempt = { ...attempt, ...cure };
      }
    }
  }

  /** This only stops the button's spinner, so its failure is ignored. */
  acknowledgePress(id: string): void {
    this.texts.answerCallbackQuery(id).catch(() => undefined);
  }

  private async write(attempt: Attempt, { spans, buttons = [] }: Part): Promise<Message> {
    const chat = Number(attempt.chat);
    // A part may fill a whole message, so this line needs one of its own.
    if (attempt.isRedirected) await this.texts.sendMessage(chat, REDIRECTED.text.trim());
    const text = textOf(spans);
    const keys = buttons.map(({ label, command }) => ({ text: label, callback_data: command }));
    return this.texts.sendMessage(chat, text, {
      ...topicOf(attempt),
      entities: attempt.isUnformatted ? asOneBlock(text) : entitiesOf(spans),
      // To preview a link, Telegram would fetch it, and so leak whatever the agent has put in the URL.
      link_preview_options: { is_disabled: true },
      reply_markup: keys.length > 0 ? { inline_keyboard: [keys] } : undefined,
    });
  }

  private async upload(attempt: Attempt, file: OutboundFile): Promise<Message> {
    const input = new InputFile(await file.read(), file.name);
    const method = attempt.isPhoto ? 'sendPhoto' : 'sendDocument';
    return this.uploads[method](Number(attempt.chat), input, topicOf(attempt));
  }
}

function topicOf({ thread }: Attempt): { message_thread_id?: number } {
  return thread ? { message_thread_id: Number(thread) } : {};
}

function cureFor(
  { description, parameters }: GrammyError,
  { thread, user, hasMigrated, isUnformatted, isPhoto }: Attempt,
): Partial<Attempt> | undefined {
  const movedTo = parameters.migrate_to_chat_id;
  if (movedTo !== undefined && !hasMigrated) return { chat: String(movedTo), hasMigrated: true };
  // Whoever reads a topic also reads the rest of its chat.
  if (thread && LOST_TOPIC.test(description)) return { thread: undefined };
  if (!isUnformatted && BAD_FORMATTING.test(description)) return { isUnformatted: true };
  if (isPhoto) return { isPhoto: false };
  if (!user || !CLOSED_ROOM.test(description)) return undefined;
  return { chat: user, thread: undefined, user: undefined, isRedirected: true };
}
