/** Stores texts by key. A change is on the disk by the time its promise resolves. */
export interface JournalStorage {
  /** Returns false if the key already has a text. */
  create(key: string, text: string): Promise<boolean>;
  read(key: string): Promise<string | undefined>;
  write(key: string, text: string): Promise<void>;
  remove(key: string): Promise<void>;
  all(): AsyncIterable<string>;
  /** Marks the storage once, so that a later copy of it can be recognised. */
  markOriginal?(): Promise<void>;
  /** Returns when the storage was copied, as from a backup, if it was. It may lack later entries. */
  copiedAt?(): Promise<string | undefined>;
}
