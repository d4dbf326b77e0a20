// Mail programs set off earlier mail by its shape, so these rules need no words of any language.

/** This matches a copied header, such as "From: Ann". Its value may be empty. */
export const FIELD = /^\*?\p{L}[\p{L}\p{M} .-]{0,25}\s?(:\*?(\s|$)|：)/u;
export const SEPARATOR = /^(_{10,}|-{2,}[^-]{1,60}-{2,})$/;
export const DATE = /20\d\d|\d[-/.]\d\d?[-/.]\d/;
const TIME = /\d[:.h]\d\d/;

export const MAX_HEADER_LINES = 12;
/** A header line of this length may have been wrapped, so that it goes on in the next line. */
export const WRAPPED_LENGTH = 60;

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
