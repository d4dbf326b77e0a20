// Mail programs set off earlier mail by its shape, so most of these rules work in any language.
// They are generous, because earlier mail that they miss passes for the sender's own words.

/** This matches a copied header, such as "From: Ann". Its value may be empty. */
export const FIELD = /^\*?\p{L}[\p{L}\p{M} .-]{0,25}\s?(:\*?(\s|$)|：)/u;
export const SEPARATOR = /^(_{10,}|-{2,}[^-]{1,60}-{2,})$/;
export const DATE = /20\d\d|\d[-/.]\d\d?[-/.]\d/;
const TIME = /\d[:.h]\d\d/;

export const MAX_HEADER_LINES = 12;
/** A header line of this length may have been wrapped, so that it goes on in the next line. */
export const WRAPPED_LENGTH = 60;

const BANNER =
  /^(-+ ?(forwarded message|original message|ursprüngliche nachricht|message d'origine|mensaje original) ?-|begin forwarded message:$)/i;
/** Samsung's program puts the first header on the line of its banner. */
const BANNER_WITH_FIELD = /^-{4,}[^-]{1,60}-{4,} ?\p{L}{1,25}\s?[:：]/u;
/** In the common languages, these two fields mark copied headers whatever their values are. */
const FROM_AND_DATE =
  /^\*?(from|von|de|van|da)\s?:.*\n\*?(sent|date|gesendet|datum|envoyé|enviado el|verzonden|inviato)\s?:/i;
/** A footer such as "Get Outlook for iOS" is translated, but the name of the product is not. */
const FOOTER =
  /^.{0,40}\b(Outlook|iPhone|iPad|Android|Galaxy|Gmail|Yahoo|Proton Mail)\b.{0,30}(<\S+>)?$/;
const MAX_FOOTER_LENGTH = 200;

/**
 * Whether the text holds quoted, copied or forwarded mail. A line that begins with ">" and an
 * attribution count only in a reply, because people also type such lines.
 */
export function holdsEarlierMail(text: string, isReply: boolean): boolean {
  const lines = text.split('\n').map(unquoted).filter(Boolean);
  return (
    (isReply && text.split('\n').some(isQuoted)) ||
    lines.some((_, n) => opensHeaders(lines, n) || (isReply && opensAttribution(lines, n)))
  );
}

export function typedTextOf(text: string): string {
  const [unsigned = ''] = text.split(/\n-- ?\n/, 1);
  const lines = unsigned.split('\n');
  const bare = lines.map(unquoted);
  const end = bare.findIndex(
    (line, n) =>
      n > 0 &&
      (opensHeaders(bare, n) ||
        opensAttribution(bare, n) ||
        (hasTimestamp(line) && endsInColon(line) && isQuoted(lines[n + 1]))),
  );
  return lines
    .slice(0, end < 0 ? undefined : end)
    .filter((line, n) => n === 0 || !(isQuoted(line) || isDecoration(line.trim())))
    .join('\n')
    .trim();
}

/** Copied headers have at least three fields. One is a date, and a short block has an address. */
function opensHeaders(lines: readonly string[], n: number): boolean {
  const [first = '', second = ''] = lines.slice(n, n + 2);
  if (BANNER.test(first) || BANNER_WITH_FIELD.test(first)) return true;
  if (FROM_AND_DATE.test(`${first}\n${second}`)) return true;
  if (!FIELD.test(first) || endsInColon(first)) return false;
  const fields: string[] = [];
  let mayGoOn = false;
  for (const line of lines.slice(n, n + MAX_HEADER_LINES)) {
    if (FIELD.test(line)) fields.push(line);
    else if (!mayGoOn) break;
    mayGoOn = line.length >= WRAPPED_LENGTH;
  }
  const needed = fields.some((line) => line.includes('@')) ? 3 : 4;
  return fields.length >= needed && fields.some((line) => DATE.test(line));
}

/** Whether an attribution with an address begins in line `n`. It may be wrapped once. */
function opensAttribution(lines: readonly string[], n: number): boolean {
  const [first = '', second = ''] = lines.slice(n, n + 2);
  return (
    hasTimestamp(first) &&
    [first, first + second].some((text) => text.includes('@') && endsInColon(text))
  );
}

function isDecoration(line: string): boolean {
  return line.length <= MAX_FOOTER_LENGTH && (SEPARATOR.test(line) || FOOTER.test(line));
}

export function isQuoted(line = ''): boolean {
  return line.startsWith('>');
}

export function unquoted(line = ''): string {
  return line.replace(/^[>\s]+/, '').trimEnd();
}

export function hasTimestamp(line: string): boolean {
  return TIME.test(line) && DATE.test(line);
}

export function endsInColon(text: string): boolean {
  return /[:：]$/.test(text.trimEnd());
}
