import type { SendMailOptions } from 'nodemailer';
import { Undeliverable, type Piece } from '../outbound';
import { isPlain, setOffBlocksOf, textOf, type Block, type Span } from '../spans';

/** Few servers take more, and some then drop the connection without saying why. */
const MAX_ATTACHED_BYTES = 25_000_000;

const MONOSPACE = 'font-family:ui-monospace,Menlo,Consolas,monospace';
const STYLES = [
  ['bold', 'font-weight:bold'],
  ['italic', 'font-style:italic'],
  ['strike', 'text-decoration:line-through'],
  ['code', MONOSPACE],
] as const;

export async function contentOf({
  spans,
  files,
}: Piece): Promise<Pick<SendMailOptions, 'html' | 'attachments'> & { text: string }> {
  if (files.reduce((sum, { bytes }) => sum + bytes, 0) > MAX_ATTACHED_BYTES)
    throw new Undeliverable('A mail takes files of up to 25 MB in all.');
  const attachments = await Promise.all(
    files.map(async (file) => ({
      filename: file.name,
      contentType: file.mediaType,
      content: await file.read(),
    })),
  );
  return { text: textOf(spans), html: isPlain(spans) ? undefined : htmlOf(spans), attachments };
}

/**
 * The HTML has the same characters as the plain text, so a quote of either is recognised as ours.
 * It uses styles and not tags such as `<i>`, for which some mail programs add marks to a quote.
 */
function htmlOf(spans: readonly Span[]): string {
  return setOffBlocksOf(spans).map(blockOf).join('\n');
}

function blockOf({ block, spans }: Block): string {
  if (block === 'pre')
    return `<pre style="${MONOSPACE};background:#8882;padding:8px;white-space:pre-wrap">${escaped(textOf(spans))}</pre>`;
  const inner = spans.map(inlineOf).join('');
  return block === 'quote'
    ? `<blockquote style="margin:8px 0;border-left:3px solid #888;padding-left:8px">${inner}</blockquote>`
    : `<div dir="auto">${inner}</div>`;
}

function inlineOf(span: Span): string {
  const text = escaped(span.text);
  const lines = text
    .replace(/ {2,}/g, (run) => '&nbsp;'.repeat(run.length))
    .replaceAll('\n', '<br>');
  const inner = span.link ? `<a href="${text}">${text}</a>` : lines;
  const style = STYLES.flatMap(([mark, rule]) => (span[mark] ? rule : [])).join(';');
  return style ? `<span style="${style}">${inner}</span>` : inner;
}

function escaped(text: string): string {
  return text.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
}
