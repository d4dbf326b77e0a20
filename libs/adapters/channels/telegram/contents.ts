import type { Chat, Message, MessageEntity, MessageOrigin, User } from 'grammy/types';
import { joined, type Contents } from '../inbound';
import { filesIn, type Download } from './files';
import { readRichMessage } from './rich-messages';

/** A reply to a message in another chat has only some of a message's fields. */
type Source = Partial<Omit<Message, 'reply_to_message'>>;

const UNREADABLE = {
  story: 'It holds a story, which Telegram shows to no bot.',
  paid_media: 'It holds paid media, which could not be read.',
  giveaway: 'It holds a giveaway, which could not be read.',
  giveaway_winners: 'It holds the winners of a giveaway, who could not be read.',
  live_photo: 'It holds a live photo, of which only the still picture was read.',
} as const;

/** Reads all that one message shows, apart from what it replies to. */
export function contentsOf(source: Source, download: Download): Required<Contents> {
  const { text, entities, caption, caption_entities, rich_message: rich } = source;
  const typed = withMarks(text ?? caption ?? '', entities ?? caption_entities);
  const preview = source.link_preview_options;
  const previewed = preview?.is_disabled ? undefined : preview?.url;
  const shown = [
    typed,
    ...descriptionsOf(source),
    previewed && !typed.includes(previewed) ? `[Link: ${previewed}]` : '',
    ...linkButtonsOf(source),
  ];
  const unread = Object.entries(UNREADABLE).flatMap(([field, why]) => (field in source ? why : []));
  const quotes = cardsOf(source).map((it) => ({ kind: 'preview', by: 'other', text: it }) as const);
  return joined([
    rich ? readRichMessage(rich, download) : { text: '' },
    ...shown.map((it) => ({ text: it })),
    { text: '', files: filesIn(source, download), unread, quotes },
  ]);
}

/** Writes out the formatting that changes a text's meaning, and each link that hides behind words. */
function withMarks(text: string, entities: readonly MessageEntity[] = []): string {
  const [opening, closing] = [new Map<number, string>(), new Map<number, string>()];
  for (const entity of entities) {
    const [start, end] = [entity.offset, entity.offset + entity.length];
    const [before, after] = marksOf(entity, text.slice(start, end));
    opening.set(start, (opening.get(start) ?? '') + before);
    closing.set(end, after + (closing.get(end) ?? ''));
  }
  return [...text.split(''), '']
    .map((unit, at) => (closing.get(at) ?? '') + (opening.get(at) ?? '') + unit)
    .join('');
}

function marksOf(entity: MessageEntity, text: string): [string, string] {
  if (entity.type === 'text_link' && entity.url !== text) return ['', ` (${entity.url})`];
  if (entity.type === 'strikethrough') return ['~~', '~~'];
  if (entity.type === 'blockquote' || entity.type === 'expandable_blockquote') return ['“', '”'];
  // A command that was copied from a code block must stay one.
  if (entity.type !== 'pre' || (entity.offset === 0 && text.startsWith('/'))) return ['', ''];
  return [`\`\`\`${entity.language ?? ''}\n`, '\n```'];
}

function descriptionsOf({ location, contact, poll, checklist, sticker, dice }: Source): string[] {
  const lines = (title: string, items: readonly (string | undefined)[]): string =>
    [title, ...items.flatMap((it) => it ?? [])].join('\n');
  const live = location?.live_period ? ', where a live location began' : '';
  return [
    location && `[Location: latitude ${location.latitude}, longitude ${location.longitude}${live}]`,
    contact && lines(`[Contact: ${nameOf(contact)}, ${contact.phone_number}]`, [contact.vcard]),
    poll &&
      lines(`[Poll: ${poll.question}]`, [
        poll.description,
        ...poll.options.map(({ text, voter_count: votes }) => `- ${text} (${votes} votes)`),
        poll.explanation,
      ]),
    checklist &&
      lines(
        `[Checklist: ${checklist.title}]`,
        checklist.tasks.map((it) => `- [${it.completion_date ? 'x' : ' '}] ${it.text}`),
      ),
    sticker && `[Sticker${sticker.emoji ? `: ${sticker.emoji}` : ''}]`,
    dice && `[Dice: ${dice.emoji} shows ${dice.value}]`,
  ].flatMap((it) => it ?? []);
}

/** The sender picks these, but somebody else wrote them. */
function cardsOf({ venue, game, invoice }: Source): string[] {
  return [
    venue && `Place: ${venue.title}, ${venue.address}`,
    game && `Game: ${game.title}\n${game.description}`,
    invoice &&
      `Invoice: ${invoice.title}\n${invoice.description}\n${invoice.total_amount} in the smallest unit of ${invoice.currency}`,
  ].flatMap((it) => it ?? []);
}

function linkButtonsOf({ reply_markup: markup }: Source): string[] {
  return (markup?.inline_keyboard.flat() ?? []).flatMap((button) =>
    'url' in button ? `[Button: ${button.text} (${button.url})]` : [],
  );
}

export function nameOf(who: Pick<User, 'first_name' | 'last_name'> | Chat | undefined): string {
  if (!who) return '';
  if ('title' in who && who.title) return who.title;
  return [who.first_name, who.last_name].filter(Boolean).join(' ');
}

export function nameOfOrigin(origin: MessageOrigin): string {
  switch (origin.type) {
    case 'user':
      return nameOf(origin.sender_user);
    case 'hidden_user':
      return origin.sender_user_name;
    case 'chat':
      return nameOf(origin.sender_chat);
    case 'channel':
      return nameOf(origin.chat);
  }
}
