import { stemmer as danish } from '@orama/stemmers/danish';
import { stemmer as dutch } from '@orama/stemmers/dutch';
import { stemmer as english } from '@orama/stemmers/english';
import { stemmer as finnish } from '@orama/stemmers/finnish';
import { stemmer as french } from '@orama/stemmers/french';
import { stemmer as german } from '@orama/stemmers/german';
import { stemmer as italian } from '@orama/stemmers/italian';
import { stemmer as norwegian } from '@orama/stemmers/norwegian';
import { stemmer as portuguese } from '@orama/stemmers/portuguese';
import { stemmer as russian } from '@orama/stemmers/russian';
import { stemmer as spanish } from '@orama/stemmers/spanish';
import { stemmer as swedish } from '@orama/stemmers/swedish';
import { stopwords as danishFillers } from '@orama/stopwords/danish';
import { stopwords as dutchFillers } from '@orama/stopwords/dutch';
import { stopwords as englishFillers } from '@orama/stopwords/english';
import { stopwords as finnishFillers } from '@orama/stopwords/finnish';
import { stopwords as frenchFillers } from '@orama/stopwords/french';
import { stopwords as germanFillers } from '@orama/stopwords/german';
import { stopwords as italianFillers } from '@orama/stopwords/italian';
import { stopwords as norwegianFillers } from '@orama/stopwords/norwegian';
import { stopwords as portugueseFillers } from '@orama/stopwords/portuguese';
import { stopwords as russianFillers } from '@orama/stopwords/russian';
import { stopwords as spanishFillers } from '@orama/stopwords/spanish';
import { stopwords as swedishFillers } from '@orama/stopwords/swedish';
import { termsOf } from '../text';

export interface Language {
  readonly code: string;
  readonly stem: (word: string) => string;
  /** These words say nothing about a topic. Each is listed with its accents and without. */
  readonly fillers: ReadonlySet<string>;
  readonly letters: RegExp;
  /** The language writes a compound as one word. */
  readonly compounds: boolean;
}

interface Traits extends Partial<Pick<Language, 'letters' | 'compounds'>> {
  /** The published lists were made for prose, and lack the words that people ask with. */
  readonly asking?: string;
  /** The published list has these words, but people search for them. */
  readonly telling?: string;
}

export const ENGLISH = language('en', english, englishFillers, {
  asking: 'a also just please thanks tell get got much many need know remind anything something',
  telling: 'may won',
});

export const LANGUAGES: readonly Language[] = [
  ENGLISH,
  language('de', german, germanFillers, {
    compounds: true,
    asking: `wann warum wer wen wem wieso woher wohin wieviel viele dass beim gibt müssen kannst darf
      unsere unserem unseren unserer wurde schon mal bitte danke eigentlich nochmal geht gehen kommt`,
  }),
  language('fr', french, frenchFillers, {
    asking: `a où quand comment combien pourquoi quoi dois doit faut peux peut puis être avoir faire
      fait chez si très tout plus déjà merci ça va vais`,
  }),
  language('es', spanish, spanishFillers, {
    asking: 'debo gracias',
    telling: `acuerdo cuenta empleo embargo estado estados final general total lugar mayor medio pais
      tarde tiempo valor uso usa día días dia dias horas nuevo nueva nuevos nuevas dos tres cuatro
      cinco seis siete ocho trabajo trabaja trabajar trabajas trabajan trabajamos
      b c d f g h i j k l m n p q r s t v w x z`,
  }),
  language('it', italian, italianFillers, {
    asking: 'di da a quando cosa qual quali devo deve posso può grazie',
  }),
  language('pt', portuguese, portugueseFillers, {
    asking:
      'é onde quanto quanta quantos quantas quais porque devo posso preciso obrigado obrigada',
  }),
  language('nl', dutch, dutchFillers, {
    compounds: true,
    asking: `wanneer waar waarom welk welke hoeveel we wij onze jij jouw mag moeten weer bedankt
      gaat gaan komt`,
  }),
  language('sv', swedish, swedishFillers, { compounds: true, asking: 'ska måste tack' }),
  language('da', danish, danishFillers, { compounds: true, asking: 'hvornår hvordan hvem kan' }),
  language('no', norwegian, norwegianFillers, { compounds: true, asking: 'må takk' }),
  language('fi', finnish, finnishFillers, { compounds: true, asking: 'milloin miten kiitos' }),
  language('ru', russian, russianFillers, {
    letters: /^\p{sc=Cyrillic}+$/u,
    asking: 'сколько почему нужно мои спасибо',
    telling: 'человек жизнь один два три',
  }),
];

/** These are fillers in another language, but alone they are more likely the English word. */
const ENGLISH_TOO = new Set(
  wordsIn(`car son dog van war hat bin den door men met man pour ton par era fare come mine sin sea
    nun dove sit alt ham ad mod tun`),
);

/** Short texts leave their language open, so a guess names every language that the text may be in. */
export interface Guess {
  /** The text's words get the stems of these languages. */
  readonly possible: readonly Language[];
  /** More than one filler bears the guess out. */
  readonly isFirm: boolean;
  readonly mayCompound: boolean;
  readonly isFiller: (word: string) => boolean;
}

/** Guesses the language of these lowercase words by the fillers among them. */
export function guessLanguage(words: readonly string[]): Guess {
  const evidence = [...new Set(words)].filter((word) => !ENGLISH_TOO.has(word));
  const counts = LANGUAGES.map(({ fillers }) => evidence.filter((it) => fillers.has(it)).length);
  const most = Math.max(...counts);
  const withAtLeast = (count: number): Language[] =>
    LANGUAGES.filter((_, n) => (counts[n] ?? 0) >= count);
  const likeliest = withAtLeast(most);
  const isFirm = most > 1;
  const mayBeEnglish = likeliest.includes(ENGLISH);
  return {
    possible: isFirm ? withAtLeast((most + 1) / 2) : LANGUAGES,
    isFirm,
    mayCompound: likeliest.some(({ compounds }) => compounds),
    isFiller: (word) =>
      !(mayBeEnglish && ENGLISH_TOO.has(word)) && likeliest.some((it) => it.fillers.has(word)),
  };
}

function language(
  code: string,
  stem: Language['stem'],
  published: readonly string[],
  { asking = '', telling = '', letters = /^\p{sc=Latin}+$/u, compounds = false }: Traits,
): Language {
  const kept = new Set(wordsIn(telling));
  const fillers = wordsIn([...published, asking].join(' '))
    .flatMap((word) => [word, ...termsOf(word)])
    .filter((word) => !kept.has(word));
  return { code, stem, fillers: new Set(fillers), letters, compounds };
}

function wordsIn(list: string): string[] {
  return list.split(/[\s']+/).filter(Boolean);
}
