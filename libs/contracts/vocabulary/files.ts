const MAX_NAME_LENGTH = 120;

/** Returns a name that cannot escape its folder on any system, or hide its extension. */
export function safeFileName(name: string): string {
  const plain = (name.split(/[/\\]/).findLast(Boolean) ?? '')
    .replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029<>:"|?*]/gu, '_')
    .replace(/^[\s.-]+|[\s.]+$/g, '')
    .replace(/^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))/i, '_');
  const ending = /\.\w{1,10}$/.exec(plain)?.[0] ?? '';
  const stem = Array.from(plain.slice(0, plain.length - ending.length));
  while (new TextEncoder().encode(stem.join('')).length > MAX_NAME_LENGTH) stem.pop();
  return `${stem.join('')}${ending}` || 'file';
}

/** Formats a size for a person, in powers of 1000. */
export function sizeOf(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 999_950 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** This accompanies text that was read as Windows-1252, since the file may use another code page. */
export const ENCODING_WARNING =
  'The file is not UTF-8, so it was read as Windows-1252. If its letters look wrong, save it as UTF-8.';
