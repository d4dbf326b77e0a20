export interface Text<Format = 'PDF' | 'Word'> {
  readonly kind: 'text';
  readonly text: string;
  /** This is set if the text is not the file itself, and so lacks its layout and pictures. */
  readonly extractedFrom?: Format;
  /** This is set if the file was read as Windows-1252. The warning names the fix, for a person or a model. */
  readonly warning?: string;
  /** The text is only the start of a plain text file. `readTextPart` reads the rest. */
  readonly isCut?: true;
}

/** A PNG or a JPEG that is upright, has no metadata, and is small enough for every provider. */
export interface Image {
  readonly kind: 'image';
  readonly mediaType: string;
  readonly data: Uint8Array;
}

export interface Unreadable {
  readonly kind: 'unreadable';
  /** The reason names the cause and the fix in whole sentences, for a person or a model. */
  readonly reason: string;
  /** This is set if the cause lies with this machine, so that another attempt may succeed. */
  readonly isTransient?: true;
}

export type Contents = Text | Image | Unreadable;

/** Prose is stored without its file, so `extractedFrom` also records that Windows-1252 was assumed. */
export type Prose = Text<'PDF' | 'Word' | 'HTML' | 'Windows-1252'> | Unreadable;

export function unreadable(reason: string): Unreadable {
  return { kind: 'unreadable', reason };
}
