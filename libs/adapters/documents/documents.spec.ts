import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { Readable } from 'node:stream';
import { createDeflate, deflateSync } from 'node:zlib';
import sharp from 'sharp';
import {
  docxOf,
  docxWith,
  officeFile,
  pdfOf,
  pdfWith,
  photo,
  wordParagraph,
  wordPart,
  zipWith,
} from '../../../test/support/documents';
import { MIB } from './limits';
import { readDocument, readProse } from './read';
import { sourceOf } from './source';

const read = async (bytes, caps?) => readDocument(sourceOf(Buffer.from(await bytes)), caps);
const prose = (name, bytes) => readProse(Buffer.from(bytes), name);
const refusal = (reason) => ({ kind: 'unreadable', reason: expect.stringMatching(reason) });
const hex = (digits) => Buffer.concat([Buffer.from(digits, 'hex'), Buffer.alloc(600)]);
const blank = (width, height, background = 'white') =>
  sharp({ create: { width, height, background, channels: 4 }, limitInputPixels: false });

describe('a document', () => {
  it('gives the pages of a PDF, and says which have no text', async () => {
    expect(await read(pdfWith('Zürich (CH)\nSecond line', '', 'The end'))).toEqual({
      kind: 'text',
      text: 'Zürich (CH)\nSecond line\n\n[Page 2 has no text.]\n\nThe end',
      extractedFrom: 'PDF',
    });
  });

  it("gives what was typed into a PDF's form", async () => {
    const page = '/Annots [<< /Subtype /Widget /FT /Tx /T (Name) /V (Ada) /Rect [0 0 90 20] >>]';
    expect(await read(pdfOf([deflateSync('')], { page }))).toMatchObject({ text: 'Name: Ada' });
  });

  it('says when the text of a PDF is in a font that cannot be read', async () => {
    const system = '<< /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >>';
    const glyphs = `<< /Subtype /CIDFontType0 /BaseFont /Ryumin /CIDSystemInfo ${system} /FontDescriptor << /FontName /Ryumin /Flags 4 >> >>`;
    const fonts = `/F2 << /Subtype /Type0 /BaseFont /Ryumin /Encoding /UniJIS-UCS2-H /DescendantFonts [${glyphs}] >>`;
    const drawing = deflateSync('BT 40 700 Td /F2 10 Tf <65e5672c> Tj /F1 10 Tf (2026) Tj ET');
    const { text } = await read(pdfOf([drawing], { fonts }));
    expect(text).toMatch(/^\[.*Japanese.*cannot be read.*]\n\n2026$/);
  });

  it('gives the paragraphs of a Word file, and its tables by rows', async () => {
    const row = (...cells) =>
      `<w:tr>${cells.map((cell) => `<w:tc>${wordParagraph(cell)}</w:tc>`).join('')}</w:tr>`;
    const table = `<w:tbl>${row('Rent', '900 €')}${row('Power', '60 €')}</w:tbl>`;
    expect(await read(docxOf(wordParagraph('Costs &amp; 日本 &lt;b>') + table))).toEqual({
      kind: 'text',
      text: 'Costs & 日本 <b>\n\nRent | 900 € |\nPower | 60 € |',
      extractedFrom: 'Word',
    });
  });

  it('gives the comments, page headers and page footers of a Word file, with labels', async () => {
    const body = '<w:p><w:r><w:t>Rent: 900</w:t><w:commentReference w:id="0"/></w:r></w:p>';
    const comment = `<w:comment w:id="0" w:author="Ada">${wordParagraph('Too high?')}</w:comment>`;
    const file = docxOf(body, {
      'word/comments.xml': wordPart('comments', comment),
      'word/header1.xml': wordPart('hdr', wordParagraph('Draft: $1')),
      'word/header2.xml': wordPart('hdr', wordParagraph('Draft: $1')),
      'word/header3.xml': wordPart('hdr', '<w:p/>'),
      'word/footer1.xml': wordPart('ftr', wordParagraph('Acme &amp; Co')),
    });
    expect((await read(file)).text).toBe(
      'Rent: 900[Ada 1]\n\nComment [Ada 1]\n\nToo high? ↑\n\n[Page header]\nDraft: $1\n\n[Page footer]\nAcme & Co',
    );
  });

  // Chromium draws a line from the left, and Arabic letter by letter. LibreOffice begins at the
  // right, and has one glyph for lam and alef.
  it.each([
    ['chromium', ['שָׁלוֹם עוֹלָם'.normalize(), 'שם מחיר כמות', 'תפוח 12 7', 'Plain English line.']],
    ['libreoffice', ['The rent is 900.']],
  ])('gives right-to-left text in reading order, in a PDF from %s', async (producer, more) => {
    const { text } = await read(readFile(`test/fixtures/right-to-left-${producer}.pdf`));
    expect(text.split('\n')).toEqual(
      expect.arrayContaining([
        'שלום עולם, זהו מסמך בעברית.',
        'שכר הדירה הוא 900 שקלים (לחודש) עבור Tel Aviv בשנת 2026.',
        'مرحبا بالعالم، هذا مستند باللغة العربية.',
        'الإيجار هو 900 دينار لا أكثر في السلام.',
        'The word שלום עולם means hello world.',
        'אחת שתיים שלוש 12.5% ארבע 03-1234567',
        ...more,
      ]),
    );
  });

  it('gives HTML as its source, but as text to a search', async () => {
    const html =
      '<!DOCTYPE html><title>Trip</title><style>p{}</style><h1>Day one</h1><p><s>Bern</s> Z&uuml;rich<script>x()</script>';
    expect(await read(html)).toEqual({ kind: 'text', text: html });
    expect(await prose('saved', html)).toEqual({
      kind: 'text',
      text: 'Trip\n\nDay one\n\n~~Bern~~ Zürich',
      extractedFrom: 'HTML',
    });
    const markdown = '<p align="center">Logo</p>\n\n# Title';
    expect(await prose('README.md', markdown)).toEqual({ kind: 'text', text: markdown });
    expect(await read('{\\rtf1\\ansi Hi}')).toEqual(refusal(/Rich Text Format/));
  });

  const key = `<${'ab'.repeat(32)}>`;
  const encryption = `/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ${key} /U ${key} >>`;

  it.concurrent.each([
    [/HEIC.*JPEG/, () => hex('00000018667479706865696300000000')],
    [/spreadsheet \(.xlsx\).*CSV/, () => officeFile('spreadsheetml.sheet', 'xl/workbook.xml', '')],
    [/archive \(.zip\).*Unpack/, () => zipWith({ 'a.txt': 'a' })],
    [/legacy Office file \(.doc.*docx/, () => hex('d0cf11e0a1b11ae1')],
    [/unknown format/, () => Buffer.from([1, 2, 0, 255])],
    [/encrypted PDF/, () => pdfOf([deflateSync('')], { trailer: encryption })],
    [/scan.*OCR/, () => pdfWith('')],
    [/could not be read \(Invalid PDF/, () => '%PDF-1.7\nand no more'],
    [/damaged/, async () => (await photo({ width: 900, height: 900 })).subarray(0, 3000)],
  ])('is refused with %s', async (reason, bytes) => {
    expect(await read(bytes())).toEqual(refusal(reason));
  });

  it('is refused from its start alone if it is too large', async () => {
    const start = pdfWith('Long');
    const source = { bytes: 5000 * MIB, read: jest.fn(async () => start) };
    expect(await readDocument(source)).toEqual(refusal(/limit of 100 MiB/));
    expect(Math.max(...source.read.mock.calls.flat())).toBeLessThan(5 * MIB);
  });
});

describe('an image', () => {
  it('is turned upright and scaled down, loses its metadata, and is always the same', async () => {
    const original = await photo({ width: 4000, height: 3000, orientation: 6 });
    const [{ mediaType, data }, again] = await Promise.all([read(original), read(original)]);
    expect((await sharp(original).metadata()).exif).toBeDefined();
    const { format, width, height, exif, icc } = await sharp(data).metadata();
    expect([mediaType, format, width, height]).toEqual(['image/jpeg', 'jpeg', 1176, 1568]);
    expect([exif, icc]).toEqual([undefined, undefined]);
    const topRight = { left: 1100, top: 10, width: 1, height: 1 };
    expect((await sharp(data).extract(topRight).raw().toBuffer())[0]).toBeGreaterThan(240);
    expect(Buffer.compare(data, again.data)).toBe(0);
  });

  it('becomes a PNG of the same size if it is small', async () => {
    const { mediaType, data } = await read(blank(40, 30).webp().toBuffer());
    expect(mediaType).toBe('image/png');
    expect(await sharp(data).metadata()).toMatchObject({ format: 'png', width: 40, height: 30 });
  });

  it('fits a megabyte even if it is noise', async () => {
    const raw = { width: 1568, height: 1568, channels: 3 };
    const noise = sharp(randomBytes(1568 * 1568 * 3), { raw }).png({ compressionLevel: 0 });
    const { mediaType, data } = await read(noise.toBuffer());
    expect(mediaType).toBe('image/jpeg');
    expect(data.length).toBeLessThanOrEqual(1_000_000);
  });
});

describe('a bomb', () => {
  const caps = { seconds: 100, memoryBytes: 200 * MIB };
  const repeated = (text, mebibytes) =>
    buffer(
      Readable.from(Array(mebibytes).fill(Buffer.alloc(MIB, text))).pipe(
        createDeflate({ level: 1 }),
      ),
    );
  /** A progressive JPEG is held whole in native memory, at the size that its header states. */
  async function claiming(edge) {
    const jpeg = await blank(16, 16).jpeg({ progressive: true }).toBuffer();
    const frame = jpeg.indexOf(Buffer.from('ffc2', 'hex'));
    for (const at of [5, 7]) jpeg.writeUInt16BE(edge, frame + at);
    return jpeg;
  }

  it.each([
    ['a zip', () => docxOf('<w:p/>'.repeat(2_000_000))],
    ['a PDF', async () => pdfOf([await repeated(' ', 250)])],
    ['pixels', () => claiming(15_000)],
  ])('of %s is stopped at the cap on memory', async (_, bomb) => {
    expect(await read(bomb(), caps)).toEqual(refusal(/more than 200 MiB of memory/));
  });

  it('leaves an ordinary file readable under that cap', async () => {
    expect(await read(docxWith('Fine'), caps)).toMatchObject({ text: 'Fine' });
  });

  it('of pixels is refused by its header if it can be', async () => {
    expect(await read(claiming(60_000))).toEqual(refusal(/60000 × 60000 pixels/));
  });

  it('is stopped at the cap on time', async () => {
    const slow = pdfOf(Array(300).fill(await repeated('q Q ', 4)));
    const contents = await read(slow, { seconds: 2, memoryBytes: 2000 * MIB });
    expect(contents).toEqual(refusal(/more than 2 seconds/));
  });
});
