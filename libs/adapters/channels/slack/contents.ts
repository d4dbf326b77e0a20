import { z } from 'zod';
import { joined, type Contents, type InboundFile, type Quote } from '../inbound';

export type Download = (fileId: string) => ReturnType<InboundFile['open']>;

// Apps put all sorts of things into these fields, and an odd one must not cost the whole message.
const text = z.string().optional().catch(undefined);
const listOf = <Item extends z.ZodType>(item: Item): z.ZodCatch<z.ZodArray<Item>> =>
  z.array(item).catch([]);

const file = z.object({
  id: z.string(),
  name: text,
  mimetype: text,
  size: z.number().optional().catch(undefined),
  mode: text,
  external_url: text,
  url_private: text,
});

const attachment = z.object({
  is_share: z.unknown().optional(),
  is_msg_unfurl: z.unknown().optional(),
  author_name: text,
  from_url: text,
  pretext: text,
  title: text,
  title_link: text,
  text,
  fallback: text,
  footer: text,
  image_url: text,
  fields: listOf(z.object({ title: text, value: text })),
  files: listOf(file),
  blocks: listOf(z.unknown()),
  message_blocks: listOf(z.object({ message: z.object({ blocks: listOf(z.unknown()) }) })),
});

/** These fields hold what a message shows, in an event and in a history alike. */
export const shown = z.object({
  text: z.string().catch(''),
  files: listOf(file),
  attachments: listOf(attachment),
  blocks: listOf(z.looseObject({ type: z.string() })),
});

export function contentsOf(message: z.infer<typeof shown>, download: Download): Required<Contents> {
  // The text already holds all that the rich text blocks do.
  const otherBlocks = message.blocks.filter(({ type }) => !/^(rich_text|actions)$/.test(type));
  return joined([
    { text: asTyped(message.text) },
    { text: wordsIn(otherBlocks) },
    ...message.files.map((it) => fileOf(it, download)),
    ...message.attachments.map((it) => attachmentOf(it, download)),
  ]);
}

function fileOf(it: z.infer<typeof file>, download: Download): Contents {
  const { id, name = id, mimetype: mediaType, size: bytes, mode } = it;
  if (mode === 'tombstone' || mode === 'hidden_by_limit')
    return { text: '', unread: ['It had a file that Slack no longer gives out.'] };
  if (mode !== 'external')
    return { text: '', files: [{ name, mediaType, bytes, open: () => download(id) }] };
  const link = `${name} (${it.external_url ?? it.url_private ?? ''})`;
  return {
    text: '',
    quotes: [{ kind: 'preview', by: 'other', text: link }],
    unread: ['It links to a file at another service, which was not read.'],
  };
}

/** An attachment is a forwarded message, the preview of a link, or a table that the sender pasted. */
function attachmentOf(it: z.infer<typeof attachment>, download: Download): Contents {
  const isMessage = Boolean(it.is_share ?? it.is_msg_unfurl);
  const isTable = it.blocks.length > 0 && it.blocks.every((block) => typeOf(block) === 'table');
  if (isTable && !isMessage && !it.from_url) return { text: wordsIn(it.blocks) };
  const body = it.text?.trim()
    ? it.text
    : wordsIn(it.message_blocks.map((of) => of.message.blocks));
  const fields = it.fields.map(({ title = '', value = '' }) => `${title}: ${value}`);
  const lines = [it.pretext, it.title, body, ...fields, wordsIn(it.blocks)].filter(Boolean);
  const source = [it.footer, it.from_url ?? it.title_link, it.image_url].filter(Boolean);
  const quote: Quote = {
    kind: isMessage ? 'forward' : 'preview',
    by: 'other',
    author: it.author_name,
    text: asTyped([...(lines.length > 0 ? lines : [it.fallback]), ...source].join('\n')),
  };
  return joined([{ text: '', quotes: [quote] }, ...it.files.map((of) => fileOf(of, download))]);
}

function typeOf(node: unknown): unknown {
  return node instanceof Object && 'type' in node ? node.type : undefined;
}

/** Blocks of all kinds keep their words in the same few fields, so this goes by those. */
function wordsIn(node: unknown, separator = '\n'): string {
  if (typeof node === 'string') return node;
  if (Array.isArray(node))
    return node
      .map((it) => wordsIn(it))
      .filter(Boolean)
      .join(separator);
  if (!(node instanceof Object)) return '';
  const { type, rows, url, elements, ...rest } = node as Record<string, unknown>;
  if (Array.isArray(rows))
    return rows
      .map((row) =>
        [row]
          .flat()
          .map((cell) => wordsIn(cell))
          .join(' | '),
      )
      .join('\n');
  if (type === 'emoji') return `:${wordsIn(rest.name)}:`;
  if (type === 'user') return `@${wordsIn(rest.user_id)}`;
  const isLine = typeof type === 'string' && /^rich_text_(?!list)/.test(type);
  const inner = wordsIn(elements, isLine ? '' : '\n');
  const words = wordsIn([rest.title, rest.text, rest.alt_text, rest.fields, inner, rest.accessory]);
  return typeof url === 'string' ? labelled(words, url) : words;
}

function labelled(label: string, url: string): string {
  if (label === '') return url;
  // Slack makes a link of a bare host or address, and keeps what was typed as its label.
  return [url, url.replace(/^\w+:(\/\/)?/, '')].includes(label) ? label : `${label} (${url})`;
}

/** Slack rewrites links and mentions, and escapes three characters, which this undoes. */
export function asTyped(raw: string): string {
  return raw
    .replace(/<([^|<>]+)(?:\|([^<>]*))?>/g, (_, target: string, label: string | undefined = '') => {
      if (target.startsWith('!')) return label || `@${target.slice(1)}`;
      if (/^[@#]/.test(target)) return label ? target.charAt(0) + label : target;
      return labelled(label, target);
    })
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&')
    .trim();
}
