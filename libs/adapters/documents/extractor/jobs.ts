import { messageOf } from '#libs/platform/logging';
import { unreadable, type Contents } from '../contents';
import { MAX_DOCUMENT_BYTES, MAX_EXTRACTED_BYTES, MIB } from '../limits';
import { formatOf } from './formats';

export interface FileJob {
  /** For a file that is too large, only the start is sent, so that the refusal can name its format. */
  readonly task: 'read' | 'refuse';
  readonly bytes: Buffer;
}

export interface HtmlJob {
  readonly task: 'html';
  readonly html: string;
}

export type Job = FileJob | HtmlJob;

const READERS = {
  pdf: async (bytes: Buffer) => (await import('./pdf.js')).readPdf(bytes),
  word: async (bytes: Buffer) => (await import('./word.js')).readWord(bytes),
  image: async (bytes: Buffer) => (await import('./image.js')).readImage(bytes),
};

export async function runJob(job: Job): Promise<Contents> {
  const contents = await (job.task === 'html' ? readHtml(job) : readFile(job)).catch(failed);
  if (contents.kind === 'text' && Buffer.byteLength(contents.text) > MAX_EXTRACTED_BYTES)
    return unreadable(`The file holds over ${MAX_EXTRACTED_BYTES / MIB} MiB of text. Split it.`);
  return contents;
}

async function readHtml({ html }: HtmlJob): Promise<Contents> {
  return { kind: 'text', text: (await import('./html.js')).textOfHtml(html) };
}

async function readFile({ task, bytes }: FileJob): Promise<Contents> {
  const format = await formatOf(bytes);
  if (typeof format !== 'string') return format;
  if (task === 'read') return READERS[format](bytes);
  return unreadable(
    `The file is over the limit of ${MAX_DOCUMENT_BYTES / MIB} MiB. Split it, or save a smaller copy.`,
  );
}

/** A parser's message may quote the file, so only its start is passed on. */
function failed(error: unknown): Contents {
  const [firstLine = ''] = messageOf(error).split('\n', 1);
  const cause = firstLine.slice(0, 120).replace(/[.:\s]+$/, '');
  return unreadable(`The file could not be read (${cause}). If it is damaged, save it again.`);
}
