import { useSyncExternalStore } from 'react';
import { useAccount } from '../account/account';

const PREFIX = 'throughline.draft ';

/** This tab's storage carries drafts over a reload. The map also holds one that is too long for it. */
const drafts = new Map<string, string>();
const idempotencyKeys = new Map<string, Map<string, string>>();
const listeners = new Set<() => void>();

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
  const key = `${PREFIX}${useAccount().deviceId} ${name}`;
  const edits = useSyncExternalStore(subscribe, () => read(key));
  const parsed = (json: string): Partial<Fields> => JSON.parse(json) as Partial<Fields>;
  return {
    fields: { ...blank, ...parsed(edits) },
    isEdited: Object.entries(parsed(edits)).some(
      ([field, value]) => JSON.stringify(value) !== JSON.stringify(blank[field as keyof Fields]),
    ),
    idempotencyKeys: idempotencyKeysOf(key),
    change: (changes) => write(key, { ...parsed(read(key)), ...changes }),
    discard() {
      idempotencyKeysOf(key).clear();
      write(key, {});
    },
    settle() {
      if (read(key) === edits) write(key, {});
    },
    latest: () => ({ ...blank, ...parsed(read(key)) }),
  };
}

export function forgetDrafts(): void {
  drafts.clear();
  idempotencyKeys.clear();
  for (const key of Object.keys(sessionStorage))
    if (key.startsWith(PREFIX)) sessionStorage.removeItem(key);
}

function idempotencyKeysOf(key: string): Map<string, string> {
  const keys = idempotencyKeys.get(key) ?? new Map<string, string>();
  idempotencyKeys.set(key, keys);
  return keys;
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function read(key: string): string {
  return drafts.get(key) ?? sessionStorage.getItem(key) ?? '{}';
}

function write(key: string, edits: object): void {
  const json = JSON.stringify(edits);
  drafts.set(key, json);
  sessionStorage.removeItem(key);
  try {
    if (json !== '{}') sessionStorage.setItem(key, json);
  } catch {
    // The draft then lasts until the page is reloaded.
  }
  for (const listener of listeners) listener();
}
