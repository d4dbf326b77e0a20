import { extension } from 'mime-types';
import PostalMime, { type Attachment, type Email } from 'postal-mime';
import { joined, type Contents } from '../inbound';
import { beyondTextOf, bodyOf } from './body';

/** An attached mail within this many others stays a file. */
const MAX_DEPTH = 3;

/** A mail within a mail is kept apart, so that its text never passes for the sender's. */
export function parseMail(source: Uint8Array): Promise<Email> {
  return PostalMime.parse(source, { forceRfc822Attachments: true });
}

/** Reads the files, the pictures in the text, and the mails that are forwarded as attachments. */
export async function attachedTo({ attachments }: Email, depth = 0): Promise<Required<Contents>> {
  const shown = attachments.filter(({ mimeType }) => !mimeType.endsWith('signature'));
  return joined(await Promise.all(shown.map((it, n) => contentsOf(it, n + 1, depth))));
}

async function contentsOf(attachment: Attachment, n: number, depth: number): Promise<Contents> {
  const { filename, mimeType: mediaType, content } = attachment;
  const data = typeof content === 'string' ? Buffer.from(content) : new Uint8Array(content);
  const mayOpen = mediaType === 'message/rfc822' && depth < MAX_DEPTH;
  const mail = mayOpen ? await parseMail(data).catch(() => undefined) : undefined;
  const body = mail && bodyOf(mail);
  if (!mail || !body || body.refusal) {
    const name = filename ?? `attachment-${n}.${extension(mediaType) || 'bin'}`;
    const file = { name, mediaType, bytes: data.length, open: () => Promise.resolve([data]) };
    return { text: '', files: [file] };
  }
  const { text: links, unread } = beyondTextOf(mail, body.text);
  const text = [`Subject: ${mail.subject ?? ''}\nDate: ${mail.date ?? ''}`, body.text, links];
  const author = [mail.from?.name, mail.from?.address].filter(Boolean).join(', ');
  const quote = { kind: 'forward', by: 'other', author, text: text.join('\n\n').trim() } as const;
  return joined([{ text: '', quotes: [quote], unread }, await attachedTo(mail, depth + 1)]);
}
