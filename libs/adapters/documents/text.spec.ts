import fc from 'fast-check';
import { ENCODING_WARNING } from '#libs/contracts/vocabulary';
import { decodeText } from '#libs/platform/text';
import { HEAD_BYTES } from './limits';
import { readDocument, readProse } from './read';
import { readTextPart, sourceOf } from './source';

const SIGNS = { '€': '\x80', '…': '\x85', '’': '\x92', '“': '\x93', '”': '\x94' };
const windows1252 = (text) =>
  Buffer.from(
    text.replace(/./g, (it) => SIGNS[it] ?? it),
    'latin1',
  );
const UNICODE = {
  'UTF-8': (text) => Buffer.from(text),
  'UTF-8 with a mark': (text) => Buffer.from(`\ufeff${text}`),
  'UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  'big-endian UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
};

async function inParts(bytes, length) {
  let whole = '';
  for (let offset = 0; offset !== null;) {
    const part = await readTextPart(sourceOf(bytes), offset, length);
    [whole, offset] = [whole + part.text, part.nextOffset];
  }
  return whole;
}

describe.each(Object.entries({ ...UNICODE, 'Windows-1252': windows1252 }))('%s', (name, encode) => {
  it.each(['', 'a', '€', 'é', '“It’s 5 €…”', 'BMW in Zürich\r\n', '\x1b[31mrôt', 'See %PDF-1.4'])(
    'gives %j',
    async (text) => {
      expect(decodeText(encode(text))).toBe(text);
      const warning =
        name === 'Windows-1252' && /[^\0-~]/.test(text) ? ENCODING_WARNING : undefined;
      expect(await readDocument(sourceOf(encode(text)))).toEqual({ kind: 'text', text, warning });
    },
  );

  it('loses nothing between parts', async () => {
    const text = 'Zürich: “€€€€€€”… and 5 € for Zoë’s café.';
    for (const length of [4, 5, 6, 7, 16]) expect(await inParts(encode(text), length)).toBe(text);
  });
});

it.each(Object.entries(UNICODE))('cuts no character of %s, at any offset', (_, encode) =>
  fc.assert(
    fc.asyncProperty(
      fc.string({ unit: fc.constantFrom('a', 'é', '€', '😀') }),
      fc.integer({ min: 4, max: 12 }),
      fc.nat(40),
      async (text, length, offset) => {
        expect(await inParts(encode(text), length)).toBe(text);
        const part = await readTextPart(sourceOf(encode(text)), offset, length);
        expect([text.includes(part.text), part.text.isWellFormed()]).toEqual([true, true]);
      },
    ),
  ),
);

it('says that it assumed Windows-1252 for Russian in its own code page, however late that begins', async () => {
  const file = Buffer.concat([
    Buffer.alloc(HEAD_BYTES + 9, 'a'),
    Buffer.from('cff0e8e2e5f2', 'hex'),
  ]);
  const { warning } = await readTextPart(sourceOf(file), HEAD_BYTES, 100);
  expect(warning).toMatch(/read as Windows-1252.*save it as UTF-8/);
  expect((await readProse(file, 'a.txt')).extractedFrom).toBe('Windows-1252');
});

it('reads only the start of a long text, and says so', async () => {
  const { text, isCut } = await readDocument(sourceOf(Buffer.alloc(2 * HEAD_BYTES, 'a')));
  expect([text.length, isCut]).toEqual([HEAD_BYTES, true]);
});
