import { Api, GrammyError, HttpError } from 'grammy';
import type { MaybeInaccessibleMessage, Message, MessageEntity, Update, User } from 'grammy/types';
import { pause } from '#libs/platform/concurrency';
import { codeOf } from '#libs/platform/logging';
import { approvalIn, buttonsFor } from '../buttons';
import {
  SEND_TIMEOUT_MS,
  Throttled,
  Undeliverable,
  roomOf,
  type Address,
  type Channel,
  type Inbox,
  type Part,
  type Routing,
} from '../channel';
import { splitText } from '../parts';

const POLL_SECONDS = 25;
const MAX_LENGTH = 4096;
const MAX_ENTITIES = 100;
const MEDIA =
  /^(animation|audio|contact|dice|document|location|photo|poll|sticker|story|video|video_note|voice)$/;

/** grammY declares the type of a polyfill, but accepts a real `AbortSignal`. */
type Signal = Parameters<Api['getMe']>[0];

export class Telegram implements Channel {
  private readonly polling: Api;
  private readonly sending: Api;

  constructor({ token, apiRoot }: { token: string; apiRoot: string }) {
    this.polling = new Api(token, { apiRoot, timeoutSeconds: POLL_SECONDS + 10 });
    this.sending = new Api(token, { apiRoot, timeoutSeconds: SEND_TIMEOUT_MS / 1000 });
  }

  async listen(inbox: Inbox, signal: AbortSignal): Promise<void> {
    try {
      const bot = await this.polling.getMe(signal as unknown as Signal);
      // The first poll returns at once, and shows whether anybody else polls.
      for (let offset: number | undefined, timeout = 0; !signal.aborted; timeout = POLL_SECONDS) {
        const updates = await this.polling.getUpdates(
          { offset, timeout, allowed_updates: ['message', 'callback_query'] },
          signal as unknown as Signal,
        );
        inbox.connected();
        for (const update of updates) await this.take(update, bot, inbox);
        // An offset confirms all before it. It is not kept, since ids may start again lower.
        const last = updates.at(-1);
        offset = last && last.update_id + 1;
        if (!last) await pause(100, signal);
      }
    } catch (error) {
      if (!signal.aborted) throw withoutToken(error);
    }
  }

  split(text: string): string[] {
    return splitText(text, MAX_LENGTH);
  }

  async send({ chat = '', thread }: Address, { text, approvalId }: Part): Promise<void> {
    const buttons =
      approvalId &&
      buttonsFor(approvalId).map(({ label, command }) => ({ text: label, callback_data: command }));
    try {
      await this.sending.sendMessage(Number(chat), text.toWellFormed(), {
        message_thread_id: thread ? Number(thread) : undefined,
        entities: codeSpansFor(text),
        // To preview a link, Telegram would fetch it, and so leak whatever the agent has put in the URL.
        link_preview_options: { is_disabled: true },
        reply_markup: buttons ? { inline_keyboard: [buttons] } : undefined,
      });
    } catch (error) {
      const isFinal = error instanceof GrammyError && [400, 403].includes(error.error_code);
      throw isFinal ? new Undeliverable(error.description) : withoutToken(error);
    }
  }

  private async take(update: Update, bot: User, inbox: Inbox): Promise<void> {
    const { update_id: id, message, callback_query: press } = update;
    const key = `${bot.id} ${id} ${press?.id ?? message?.message_id ?? ''}`;
    if (press) {
      if (press.data && approvalIn(press.data))
        await inbox.take({ key, ...routingOf(press.from, press.message), text: press.data });
      // This call only stops the button's spinner, so its failure is ignored.
      this.sending.answerCallbackQuery(press.id).catch(() => undefined);
    } else if (message?.from && !message.from.is_bot && !message.sender_chat) {
      const text = addressedTo(bot, message.text ?? message.caption ?? '');
      const hasMedia = Object.keys(message).some((field) => MEDIA.test(field));
      if (text === undefined || (text === '' && !hasMedia)) return;
      await inbox.take({
        key,
        ...routingOf(message.from, message),
        sentAt: new Date(message.date * 1000),
        text,
        hasMedia,
        isForwarded: message.forward_origin !== undefined,
        approvalId: repliedApproval(message, bot),
      });
    }
  }
}

function routingOf(from: User, message: MaybeInaccessibleMessage | undefined): Routing {
  const home = { chat: String(from.id) };
  const chat = String(message?.chat.id ?? from.id);
  const thread = message?.is_topic_message ? String(message.message_thread_id) : undefined;
  return {
    sender: { id: home.chat, name: from.username ?? (from.first_name || null) },
    place: !message || message.chat.type === 'private' ? { kind: 'direct' } : roomOf(chat, thread),
    replyTo: { chat, ...(thread && { thread }) },
    home,
  };
}

/** Removes the bot's name from the text. Returns undefined for a command to another bot. */
function addressedTo({ username = '' }: User, text: string): string | undefined {
  const [whole, command, name] = /^(\/\w+)?@(\w+)/.exec(text) ?? [];
  if (!whole) return text;
  if (name?.toLowerCase() !== username.toLowerCase()) return command ? undefined : text;
  return ((command ?? '') + text.slice(whole.length)).trimStart();
}

function repliedApproval({ reply_to_message: original }: Message, bot: User): string | undefined {
  const button =
    original?.from?.id === bot.id ? original.reply_markup?.inline_keyboard[0]?.[0] : undefined;
  return button && 'callback_data' in button ? approvalIn(button.callback_data) : undefined;
}

/** Telegram makes a mention of any @name and a button of any /command, except in code. */
function codeSpansFor(text: string): MessageEntity[] | undefined {
  const spans = [...text.matchAll(/(?<![\w/:])\/\w+|(?<!\w)@\w+/g)];
  if (spans.length > MAX_ENTITIES) return [{ type: 'pre', offset: 0, length: text.length }];
  return spans.length > 0
    ? spans.map(({ index, 0: span }) => ({ type: 'code', offset: index, length: span.length }))
    : undefined;
}

/** The library's own errors refer to the URL, which holds the token. */
function withoutToken(error: unknown): unknown {
  if (error instanceof HttpError)
    return new Error(`Telegram could not be reached: ${codeOf(error.error) ?? 'no answer'}.`);
  if (!(error instanceof GrammyError)) return error;
  if (error.error_code === 429) return new Throttled(error.parameters.retry_after ?? 1);
  const hints: Partial<Record<number, string>> = {
    401: ' Check surfaces.telegram.token.',
    404: ' Check surfaces.telegram.token.',
    409: ' Another program polls for this bot, or it has a webhook.',
  };
  return new Error(`Telegram answered ${error.error_code}.${hints[error.error_code] ?? ''}`);
}
