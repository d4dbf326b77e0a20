export const MIB = 1024 * 1024;

/** Only this much of a text file is read at once. That is more than a model's context holds. */
export const HEAD_BYTES = 4 * MIB;

export const MAX_DOCUMENT_BYTES = 100 * MIB;

export const MAX_EXTRACTED_BYTES = 16 * MIB;

export interface Caps {
  readonly seconds: number;
  readonly memoryBytes: number;
}

export const CAPS: Caps = { seconds: 60, memoryBytes: 768 * MIB };
