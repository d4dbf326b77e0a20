import fc from 'fast-check';
import { FINDING_WEIGHT, bestSpanOf, excerptOf, indexed, piecesOf, probesFor } from '.';

/** Does what the index does. */
function finds(query, text, manner) {
  const held = indexed(text).terms.split(' ');
  return probesFor(query, manner).some(
    ({ weight, keys, isPrefix }) =>
      weight >= FINDING_WEIGHT &&
      keys.some((key) => held.some((it) => (isPrefix ? it.startsWith(key) : it === key))),
  );
}

function marked(query, text) {
  const { excerpt, highlights } = excerptOf(text, [0, text.length], probesFor(query, 'asked'));
  return highlights.map((span) => excerpt.slice(...span));
}

it.each([
  ['Wann muss ich zum Zahnarzt?', 'Der Zahnarzttermin ist am Montag'],
  ['Katzen', 'Katze'],
  ['Wann ist der Termin?', 'Zahnarzttermin am Montag'],
  ['Wann ist mein Zahnarzttermin?', 'Ich muss am Montag zum Zahnarzt.'],
  ['Welche Häuser?', 'Das Haus ist gelb.'],
  ['Où sont les chevaux ?', 'Le cheval est au pré.'],
  ['¿Dónde están las habitaciones?', 'La habitación da al mar.'],
  ['Dove sono i gatti?', 'Il gatto dorme.'],
  ['Onde estão os cães?', 'O cão dorme.'],
  ['Wanneer is de afspraak?', 'De tandartsafspraak is maandag.'],
  ['Var är katterna?', 'Min katt sover.'],
  ['Где ключи?', 'Ключ лежит под ковриком.'],
  ['Where is my car?', 'car insurance'],
  ["What's the wi-fi?", 'The wifi password is on the fridge.'],
  ['Where is the wifi?', 'The Wi-Fi router is upstairs.'],
  ['dog food', 'Dogs at vet'],
  ['What is in May?', 'The wedding is in May.'],
])('recalls for %j the text %j', (query, text) => {
  expect([finds(query, text, 'unasked'), finds(query, text, 'asked')]).toEqual([true, true]);
});

it.each([
  ['Wann muss ich zum Zahnarzt?', 'Ich muss morgen zum Bahnhof, wann auch immer.'],
  ['die Katze', 'Die Miete'],
  ["Quand est-ce qu'il pleut ?", "Il est parti quand l'été est venu."],
  ['Est-ce que le chat dort ?', 'Est-ce que tu viens ?'],
  ['Who is the king?', 'The parking is behind the house.'],
  ['How do I care for it?', 'My car is in the garage.'],
  ['cat', 'The category is wrong.'],
])('finds for %j nothing in %j', (query, text) => {
  expect([finds(query, text, 'unasked'), finds(query, text, 'asked')]).toEqual([false, false]);
});

it('takes fillers and an unfinished word only from somebody who searches', () => {
  const byManner = (query, text) =>
    ['typed', 'asked', 'unasked'].map((manner) => finds(query, text, manner));
  expect(byManner('the who', 'Tickets for The Who')).toEqual([true, true, false]);
  expect(byManner('the boil', 'Our boilersuit is red.')).toEqual([true, false, false]);
});

it('marks the words that match, where the most of them stand', () => {
  const text = `A cat. ${'Nothing here. '.repeat(40)}Two CATS eat.`;
  expect(marked('when does the cat eat', text)).toEqual(['CATS', 'eat']);
  expect(marked('cafe', 'Ein Cafe\u0301!')).toEqual(['Cafe\u0301']);
  expect(marked('東京タワー', '来週、東京タワーで会います。')).toEqual(['東京タワー']);
});

it('gives whole characters, spans within the text, and keys that need no escaping', () => {
  const part = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('😀'.repeat(150), '𠮷'.repeat(150), 'ﷺ'.repeat(90), ' cats ', 'x'.repeat(300)),
  );
  const texts = fc.array(part, { maxLength: 8 }).map((parts) => parts.join(''));
  fc.assert(
    fc.property(texts, texts, (text, more) => {
      const probes = probesFor(`cat ${more}`, 'typed');
      const keys = [...indexed(text).terms.split(' '), ...probes.flatMap((it) => it.keys)];
      expect(keys.filter((key) => !/^[a-z\d=+:]{0,700}$/.test(key))).toEqual([]);
      const pieces = piecesOf(text, 500);
      expect(pieces.map((span) => text.slice(...span)).join('')).toBe(text);
      for (const piece of pieces) {
        const { excerpt, highlights } = excerptOf(text, piece, probes);
        const edges = [0, ...highlights.flat(), excerpt.length];
        expect(edges).toEqual(edges.toSorted((a, b) => a - b));
        expect(excerpt.length).toBeLessThanOrEqual(202);
        const best = text.slice(...bestSpanOf(text, piece, probes, 100));
        expect([excerpt.isWellFormed(), best.isWellFormed()]).toEqual([true, true]);
      }
    }),
  );
});
