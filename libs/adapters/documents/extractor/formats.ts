import { fileTypeFromBuffer } from 'file-type';
import { unreadable, type Unreadable } from '../contents';

type Reader = 'pdf' | 'word' | 'image';

/** The patterns match the extensions by which `file-type` names what it finds in the content. */
const READERS: readonly (readonly [extensions: RegExp, reader: Reader])[] = [
  [/^(pdf|ai)$/, 'pdf'],
  [/^do[ct][xm]$/, 'word'],
  [/^(jpg|a?png|gif|webp|avif|tif)$/, 'image'],
];

const REFUSALS: readonly (readonly [extensions: RegExp, what: string, advice: string])[] = [
  [/^heic$/, 'a HEIC photo', 'Export it as JPEG.'],
  [/^(xl[st][xm]|ods)$/, 'a spreadsheet', 'Save it as CSV.'],
  [/^(p(pt|ps|ot)[xm]|odp)$/, 'a presentation', 'Export it as PDF.'],
  [/^odt$/, 'an OpenDocument text', 'Save it as .docx or PDF.'],
  [/^epub$/, 'an e-book', 'Convert it to PDF.'],
  [/^(zip|7z|rar|tar|tar\.gz|gz|bz2|xz|zst)$/, 'an archive', 'Unpack it first.'],
];

const USE_ANOTHER = 'Use text, PDF, Word (.docx) or an image.';

export async function formatOf(bytes: Buffer): Promise<Reader | Unreadable> {
  const type = await fileTypeFromBuffer(bytes);
  if (!type) {
    // Readers of PDF accept other bytes before its header.
    if (bytes.subarray(0, 1024).includes('%PDF-')) return 'pdf';
    return unreadable(
      'The file is binary data of an unknown format. If it is meant to be text, save it as UTF-8.',
    );
  }
  const { ext, mime } = type;
  const reader = READERS.find(([extensions]) => extensions.test(ext))?.[1];
  if (reader) return reader;
  if (ext === 'cfb') {
    return unreadable(
      'The file is a legacy Office file (.doc, .xls, .ppt, .msg), or one with a password. Save it as .docx, CSV or PDF, without a password.',
    );
  }
  const usualAdvice = mime.startsWith('image/') ? 'Export it as JPEG or PNG.' : USE_ANOTHER;
  const [, what = `of the type ${mime}`, advice = usualAdvice] =
    REFUSALS.find(([extensions]) => extensions.test(ext)) ?? [];
  return unreadable(`The file is ${what} (.${ext}), which cannot be read. ${advice}`);
}
