import type { CallbackQuery, MaybeInaccessibleMessage, Message, Update, User } from 'grammy/types';
import { approvalIn, isButtonCommand } from '../buttons';
import {
  isEmpty,
  joined,
  roomOf,
  type Contents,
  type Inbound,
  type Quote,
  type Routing,
} from '../inbound';
import { contentsOf, nameOf, nameOfOrigin } from './contents';
import type { Download } from './files';

export function referenceTo({ chat, message_id: id }: Message): string {
  return `${chat.id} ${id}`;
}

/** An album comes as one update for each of its items. They are put together, where the first one stands. */
export function inAlbums(updates: readonly Update[]): Update[][] {
  const groups = new Map<string | number, Update[]>();
  for (const update of updates) {
    const { media_group_id: album, chat } = update.message ?? {};
    const key = album ? `${chat?.id ?? ''} ${album}` : update.update_id;
    groups.set(key, [...(groups.get(key) ?? []), update]);
  }
  return [...groups.values()];
}

/** Turns Telegram's updates into messages. */
export class UpdateReader {
  constructor(
    private readonly bot: User,
    private readonly download: Download,
  ) {}

  /** Takes one update or one album. Returns undefined for anything that is not a person's message to the bot. */
  read(updates: readonly Update[]): Inbound | undefined {
    const [first] = updates;
    if (first?.callback_query) return this.press(first.update_id, first.callback_query);
    const items: Message[] = updates.flatMap((it) => it.message ?? it.edited_message ?? []);
    const message = items.find(({ caption }) => caption) ?? items[0];
    if (!message?.from || message.from.is_bot || message.sender_chat) return undefined;
    // A live location is edited whenever it moves.
    if (first?.edited_message && message.location) return undefined;

    const own = this.withAuthor(message, joined(items.map((it) => contentsOf(it, this.download))));
    const text = this.addressed(own.text);
    const reply = this.replyIn(message, message.from);
    const isOnlyMention = text === '' && own.text !== '' && !isEmpty(reply);
    if (text === undefined || (isEmpty({ ...own, text }) && !isOnlyMention)) return undefined;
    const key = `${this.bot.id} ${referenceTo(message)}`;
    const { edit_date: editedAt = 0, reply_to_message: original } = message;
    const ours = original?.from?.id === this.bot.id ? original : undefined;
    return {
      key,
      ...routingOf(message.from, message),
      ...joined([reply, { ...own, text }]),
      sentAt: new Date(message.date * 1000),
      // Telegram repeats an edit when something else about the message changes, such as its reactions.
      edit: first?.edited_message && {
        key: `${key} ${editedAt} ${text.length}`,
        at: new Date(editedAt * 1000),
      },
      repliesTo: ours && referenceTo(ours),
      approvalId: approvalOn(ours),
    };
  }

  private press(updateId: number, { id, from, message, data }: CallbackQuery): Inbound | undefined {
    if (!data || !isButtonCommand(data)) return undefined;
    return { key: `${this.bot.id} ${updateId} ${id}`, ...routingOf(from, message), text: data };
  }

  /** What is forwarded, or comes from an inline bot, is not the sender's text and so never a command. */
  private withAuthor(message: Message, contents: Required<Contents>): Contents {
    const { forward_origin: origin, via_bot: inlineBot } = message;
    const author = origin ? nameOfOrigin(origin) : inlineBot && nameOf(inlineBot);
    if (author === undefined) return contents;
    const quote: Quote = { kind: 'forward', by: 'other', author, text: contents.text };
    return { ...contents, text: '', quotes: [quote, ...contents.quotes] };
  }

  private replyIn(message: Message, sender: User): Contents {
    const { reply_to_message: original, external_reply: external, quote: excerpt } = message;
    if (message.reply_to_story)
      return { text: '', unread: ['It replies to a story, which Telegram shows to no bot.'] };
    // Every message in a topic replies to the note that the topic was created.
    const source = original?.forum_topic_created ? undefined : (original ?? external);
    if (!source) return { text: '' };
    const { text, quotes, files, unread } = contentsOf(source, this.download);
    const origin = original ? original.forward_origin : external?.origin;
    const writer = origin || original?.via_bot ? undefined : original?.from?.id;
    const by = writer === this.bot.id ? 'assistant' : writer === sender.id ? 'sender' : 'other';
    const author = origin ? nameOfOrigin(origin) : nameOf(original?.sender_chat ?? original?.from);
    const isHidden = external && !excerpt && text === '' && files.length === 0;
    return {
      text: '',
      quotes: [{ kind: 'reply', by, author, text: excerpt?.text ?? text }, ...quotes],
      files,
      unread: isHidden
        ? ['It replies to a message in another chat, which a bot cannot read.']
        : unread,
    };
  }

  /** Removes the bot's name from the text. Returns undefined for a command to another bot. */
  private addressed(text: string): string | undefined {
    const [whole, command, name] = /^(\/\w+)?@(\w+)/.exec(text) ?? [];
    if (!whole) return text;
    if (name?.toLowerCase() !== this.bot.username?.toLowerCase()) return command ? undefined : text;
    return ((command ?? '') + text.slice(whole.length)).trimStart();
  }
}

function routingOf(from: User, message: MaybeInaccessibleMessage | undefined): Routing {
  const home = { chat: String(from.id) };
  const chat = String(message?.chat.id ?? from.id);
  const thread = message?.is_topic_message ? String(message.message_thread_id) : undefined;
  const isDirect = !message || message.chat.type === 'private';
  return {
    sender: { id: home.chat, name: from.username ?? (from.first_name || null) },
    place: isDirect ? { kind: 'direct' } : roomOf(chat, thread),
    // The user is recorded so that we can answer privately if the bot may not post in that room.
    replyTo: { chat, ...(thread && { thread }), ...(!isDirect && { user: home.chat }) },
    home,
  };
}

function approvalOn(ours: Message | undefined): string | undefined {
  const button = ours?.reply_markup?.inline_keyboard[0]?.[0];
  return button && 'callback_data' in button ? approvalIn(button.callback_data) : undefined;
}
