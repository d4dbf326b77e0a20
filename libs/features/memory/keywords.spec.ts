import fc from 'fast-check';
import { termsOf, termsToFind } from '#libs/platform/text';
import { passagesOf } from './passages';

it.each([
  ['Crème BRÛLÉE', 'creme brulee'],
  ['Straße, Łódź, Ærø', 'strasse lodz aero'],
  ['ＡＢＣ ﬁne soft\u00adhyphen', 'abc fine softhyphen'],
  ['ΟΔΌΣ', 'οδοσ'],
  ['ｶﾞｯｺｳ', 'ガッコウ'],
])('takes %s for %s', (written, typed) => {
  expect(termsOf(written)).toEqual(termsOf(typed));
});

it('keeps apart kana that differ by their voicing', () => {
  expect(termsOf('ガス')).not.toEqual(termsOf('カス'));
});

it('finds a text by any query that it is, and hands PostgreSQL nothing but plain words', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary' }), (text) => {
      const terms = termsOf(text);
      expect(terms).toEqual(expect.arrayContaining(termsToFind(text, { loosely: true })));
      expect(terms.filter((term) => !/^[a-z\d]{1,1000}$/.test(term))).toEqual([]);
    }),
  );
});

it('names the heading and the line of each passage, and takes no comment in code for a heading', () => {
  const document = 'Intro\r\n\r\n# Boiler\r\n\r\n```sh\r\n# reset\r\n```\r\n## Wi-Fi\rkey';
  expect(passagesOf(document)).toEqual([
    { heading: null, line: 1, text: 'Intro' },
    { heading: 'Boiler', line: 3, text: '# Boiler\n\n```sh\n# reset\n```' },
    { heading: 'Wi-Fi', line: 8, text: '## Wi-Fi\nkey' },
  ]);
});

it('ignores the headings of a document that has too many', () => {
  const passages = passagesOf('# a\n'.repeat(200_000));
  expect(passages.length).toBeLessThanOrEqual(2000);
  expect(passages.filter(({ heading }) => heading !== null)).toEqual([]);
});

it('loses nothing but white space between passages, and says where each begins', () => {
  const piece = fc.tuple(
    fc.constantFrom('word ', '\n', '\n\n', '😀', '# h\n', '字。'),
    fc.nat(500),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 8 }), (pieces) => {
      const document = pieces.map(([text, n]) => text.repeat(n)).join('');
      const [passages, lines] = [passagesOf(document), document.split('\n')];
      const squeezed = (text) => text.replace(/\s/g, '');
      expect(squeezed(passages.map(({ text }) => text).join(''))).toBe(squeezed(document));
      expect(
        passages.filter(
          ({ text, line }) =>
            text.length > 1200 ||
            !text.isWellFormed() ||
            !lines[line - 1].includes(text.split('\n')[0]),
        ),
      ).toEqual([]);
    }),
  );
});
