import { useAccount } from '../account/account';
import { namesWith, ownerIn, read, useStored, write } from './draft-storage';

const PREFIX = 'throughline.draft';

const idempotencyKeys = new Map<string, Map<string, string>>();

export interface Draft<Fields extends object = object> {
  readonly fields: Fields;
  readonly isEdited: boolean;
  /** These last as long as the draft, so that it is stored once even if its form is reopened. */
  readonly idempotencyKeys: Map<string, string>;
  readonly change: (changes: Partial<Fields>) => void;
  readonly discard: () => void;
  /** Call this once `fields` are saved. It discards the draft, unless that was edited meanwhile. */
  readonly settle: () => void;
  /** Returns the fields as they are now, which after a request may differ from `fields`. */
  readonly latest: () => Fields;
}

/** Holds what was entered in a form, also while it is not shown. The fields must be JSON. */
export function useDraft<Fields extends object>(name: string, blank: Fields): Draft<Fields> {
  const key = [PREFIX, useAccount().draftsOwner, name].join(' ');
  const edits = useStored(key);
  const parsed = (json: string | null): Partial<Fields> =>
    JSON.parse(json ?? '{}') as Partial<Fields>;
  return {
    fields: { ...blank, ...parsed(edits) },
    isEdited: Object.entries(parsed(edits)).some(
      ([field, value]) => JSON.stringify(value) !== JSON.stringify(blank[field as keyof Fields]),
    ),
    idempotencyKeys: idempotencyKeysOf(key),
    change(changes) {
      const json = JSON.stringify({ ...parsed(read(key)), ...changes });
      write(key, json === '{}' ? null : json);
    },
    discard() {
      idempotencyKeysOf(key).clear();
      write(key, null);
    },
    settle() {
      if (read(key) === edits) write(key, null);
    },
    latest: () => ({ ...blank, ...parsed(read(key)) }),
  };
}

export function forgetDrafts(exceptOwner?: string): void {
  idempotencyKeys.clear();
  for (const key of namesWith(PREFIX)) if (ownerIn(key) !== exceptOwner) write(key, null);
}

function idempotencyKeysOf(key: string): Map<string, string> {
  const keys = idempotencyKeys.get(key) ?? new Map<string, string>();
  idempotencyKeys.set(key, keys);
  return keys;
}
