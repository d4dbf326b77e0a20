// Whatever has been typed or attached stays in the browser until it is sent. Local storage holds
// the text, because it is written before a reload can interrupt. IndexedDB holds the files' bytes.
import { useMemo, useSyncExternalStore } from 'react';
import type { Schemas } from 'throughline/client';
import { useAccount } from '../../account/account';
import { randomKey } from '../../parts/actions';
import { dropAllFiles, dropFiles } from './unsent-files';

const PREFIX = 'throughline.unsent';
const ANY_NAME = 'any';

/** This takes the place of a family's id for a conversation that has not begun. */
export const NEW = 'new';

export interface Unsent {
  readonly text: string;
  readonly files: readonly Schemas['Attachment'][];
  /** This changes with the content, so that resending after a lost answer stores it once. */
  readonly idempotencyKey: string;
  /** This stays the same until the message is sent or emptied. */
  readonly id: string;
}

type Content = Pick<Unsent, 'text' | 'files'>;
export type Change = (current: Content) => Partial<Content>;

/** A text that is too long for local storage lasts as long as the page. */
const overflow = new Map<string, string>();
const changes = new EventTarget();
addEventListener('storage', ({ key }) => key?.startsWith(PREFIX) && announce(key));

/** `field` tells the fields of one conversation apart. An unchanged `initial` text is not stored. */
export function useUnsent(
  familyId: string,
  field: string,
  initial = '',
): [Unsent, (change: Change) => void] {
  const name = [PREFIX, useAccount().deviceId, familyId, field].join(' ');
  const subscribe = useMemo(() => subscriberTo(name), [name]);
  const stored = useSyncExternalStore(subscribe, () => read(name));
  const unsent = useMemo(() => parse(stored, initial), [stored, initial]);
  return [unsent, (change) => update(name, initial, change)];
}

/** Carries what was typed while a conversation's first message was on its way into that conversation. */
export function moveUnsent(deviceId: string, familyId: string): void {
  for (const name of namesOf(NEW).filter((it) => it.includes(deviceId))) {
    write(name.replace(` ${NEW} `, ` ${familyId} `), read(name));
    write(name, null);
  }
}

const subscribeToAll = subscriberTo(ANY_NAME);

export function useFamiliesWithUnsent(): string[] {
  const ids = useSyncExternalStore(subscribeToAll, () =>
    [...new Set(namesOf().map(familyIn))].sort().join(),
  );
  return ids.split(',').filter((id) => id && id !== NEW);
}

export function forgetUnsentOf(familyId: string): void {
  for (const name of namesOf(familyId)) update(name, '', () => ({ text: '', files: [] }));
}

export function forgetUnsent(): void {
  for (const name of namesOf()) write(name, null);
  dropAllFiles();
}

function update(name: string, initial: string, change: Change): void {
  const before = parse(read(name), initial);
  const after = { ...before, ...change(before), idempotencyKey: randomKey() };
  dropFiles(before.files.filter(({ id }) => !after.files.some((file) => file.id === id)));
  write(name, after.text === initial && after.files.length === 0 ? null : JSON.stringify(after));
}

function parse(stored: string | null, initial: string): Unsent {
  return stored === null
    ? { text: initial, files: [], idempotencyKey: randomKey(), id: randomKey() }
    : (JSON.parse(stored) as Unsent);
}

function read(name: string): string | null {
  return overflow.get(name) ?? localStorage.getItem(name);
}

function write(name: string, value: string | null): void {
  overflow.delete(name);
  if (value === null) localStorage.removeItem(name);
  else
    try {
      localStorage.setItem(name, value);
    } catch {
      overflow.set(name, value);
    }
  announce(name);
}

function namesOf(familyId?: string): string[] {
  return [...new Set([...Object.keys(localStorage), ...overflow.keys()])].filter(
    (name) => name.startsWith(PREFIX) && (!familyId || familyIn(name) === familyId),
  );
}

function familyIn(name: string): string | undefined {
  return name.split(' ')[2];
}

function announce(name: string): void {
  for (const type of [name, ANY_NAME]) changes.dispatchEvent(new Event(type));
}

function subscriberTo(name: string): (listener: () => void) => () => void {
  return (listener) => {
    changes.addEventListener(name, listener);
    return () => changes.removeEventListener(name, listener);
  };
}
