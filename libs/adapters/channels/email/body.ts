import { convert } from 'html-to-text';
import type { Email } from 'postal-mime';
import type { Contents } from '../inbound';

/** Anybody can send a mail, and the time to convert HTML grows faster than its length or depth. */
const MAX_HTML_LENGTH = 200_000;
const MAX_HTML_DEPTH = 100;
/** The converter puts this in place of HTML that is nested too deeply. */
const OMISSION = '\0omitted\0';

/** The converter puts a link's target in brackets after its text. */
const LINK = /\[(https?:[^\s[\]]+)\]/g;
const LABEL_LENGTH = 40;

interface Body {
  readonly text: string;
  /** This tells the sender why the mail was not read. The text is then empty. */
  readonly refusal?: string;
}

export function bodyOf({ text = '', html = '' }: Pick<Email, 'text' | 'html'>): Body {
  if (text.trim() !== '') return { text: text.replaceAll('\r\n', '\n').trim() };
  if (html.length > MAX_HTML_LENGTH)
    return refused(`is over my limit of ${MAX_HTML_LENGTH.toLocaleString('en')} characters`);
  try {
    const plain = convert(html, {
      wordwrap: false,
      limits: { maxDepth: MAX_HTML_DEPTH, ellipsis: OMISSION },
      selectors: [
        { selector: 'img', format: 'skip' },
        { selector: 'a', options: { hideLinkHrefIfSameAsText: true } },
      ],
    });
    return plain.toLowerCase().includes(OMISSION)
      ? refused(`is nested deeper than my limit of ${MAX_HTML_DEPTH} levels`)
      : { text: plain.trim() };
  } catch {
    return refused('cannot be read');
  }
}

/** A mail's plain text may lack the targets of its links, and never has the pictures that it loads. */
export function beyondTextOf({ html = '' }: Email, text: string): Contents {
  const { text: shown } = /<a\s/i.test(html) ? bodyOf({ html }) : { text: '' };
  const hidden = [...shown.matchAll(LINK)].filter(([, url = '']) => !text.includes(url));
  const lines = hidden.map(({ index, 1: url = '' }) => {
    const before = shown
      .slice(Math.max(0, index - LABEL_LENGTH), index)
      .split(/[\n\]]/)
      .at(-1);
    return `[Link after "${before?.trim().toWellFormed() ?? ''}": ${url}]`;
  });
  const loadsPictures = /\ssrc=["']?https?:/i.test(html);
  const unread = loadsPictures ? ['It shows pictures from the web, which were not loaded.'] : [];
  return { text: [...new Set(lines)].join('\n'), unread };
}

function refused(fault: string): Body {
  const refusal = `I have not taken that mail, since its HTML ${fault}. Send it as plain text.`;
  return { text: '', refusal };
}
