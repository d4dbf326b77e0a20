import { decodeText, isWindows1252 } from '#libs/platform/text';
import { unreadable, type Contents, type Prose } from './contents';
import { extract } from './extract';
import { CAPS, HEAD_BYTES, MAX_DOCUMENT_BYTES } from './limits';
import { rangeOf, readTextPart, sourceOf, type Source, type TextPart } from './source';

/** A PDF may consist of ASCII alone. */
const PDF_START = /^\s*%PDF-\d/;

/** Neither terminals nor CSV files use these control codes. */
// eslint-disable-next-line no-control-regex -- They are what it counts.
const CONTROLS = /[\0\x02-\x06\x0e-\x19\x1c\x1d\x7f-\x9f]/g;

/** Markdown may begin with a tag too, so a file with another name counts as HTML only if it begins like this. */
const HTML_START = /^\s*(<\?xml[^>]*>\s*)?<(!doctype\s+html|html)[\s>]/i;
const HTML_NAME = /\.x?html?$/i;

/**
 * Turns a file into text or an image, or says why it cannot. It goes by the content alone, and
 * returns HTML as its source. It throws only what `source` throws.
 */
export async function readDocument(source: Source, caps = CAPS): Promise<Contents> {
  const head = await readTextPart(source, 0, HEAD_BYTES);
  if (head.text.startsWith('{\\rtf'))
    return unreadable('The file is in Rich Text Format (.rtf). Save it as .docx or as text.');
  if (isPlainText(head)) {
    const { text, warning, nextOffset } = head;
    const isCut = nextOffset !== null;
    return { kind: 'text', text, ...(warning && { warning }), ...(isCut && { isCut }) };
  }
  const isWhole = source.bytes <= MAX_DOCUMENT_BYTES;
  return extract(caps, async () => ({
    task: isWhole ? 'read' : 'refuse',
    bytes: await rangeOf(source, 0, isWhole ? source.bytes : HEAD_BYTES),
  }));
}

/** Any bytes decode as Windows-1252, so only control codes tell binary data from text. */
function isPlainText({ text, isUtf8 }: TextPart): boolean {
  if (PDF_START.test(text) || (!isUtf8 && text.includes('\0'))) return false;
  const start = text.slice(0, 4096);
  return (start.match(CONTROLS)?.length ?? 0) <= Math.max(1, start.length / 25);
}

/** Reads a file's whole text for the search index. Unlike `readDocument`, it removes HTML markup. */
export async function readProse(bytes: Buffer, name: string): Promise<Prose> {
  const contents = await readDocument(sourceOf(bytes));
  if (contents.kind === 'image')
    return unreadable('The file is an image. Run text recognition (OCR) on it, and add the text.');
  if (contents.kind === 'unreadable' || contents.extractedFrom) return contents;
  const text = contents.isCut ? decodeText(bytes) : contents.text;
  const prose = await withoutMarkup(text.replace(/\r\n?/g, '\n'), name);
  return prose.kind === 'text' && isWindows1252(bytes)
    ? { ...prose, extractedFrom: 'Windows-1252' }
    : prose;
}

export async function withoutMarkup(text: string, name: string): Promise<Prose> {
  if (!HTML_NAME.test(name) && !HTML_START.test(text)) return { kind: 'text', text };
  const page = await extract(CAPS, () => Promise.resolve({ task: 'html', html: text }));
  return page.kind === 'unreadable' ? page : { ...page, extractedFrom: 'HTML' };
}
