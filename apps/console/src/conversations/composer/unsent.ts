// What is typed in a conversation is kept under its family's id, so that it is erased with that.
import { useMemo, useSyncExternalStore } from 'react';
import type { Schemas } from 'throughline/client';
import { useAccount } from '../../account/account';
import { randomKey } from '../../parts/actions';
import {
  namesWith,
  ownerIn,
  read,
  subscribeToAll,
  useStored,
  write,
} from '../../parts/draft-storage';
import { dropAllFiles, dropFiles } from './unsent-files';

const PREFIX = 'throughline.unsent';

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
export type Change = (current: Content) => Partial<Content & Pick<Unsent, 'id'>>;

/** `field` tells the fields of one conversation apart. An unchanged `initial` text is not stored. */
export function useUnsent(
  familyId: string,
  field: string,
  initial = '',
): [Unsent, (change: Change) => void] {
  const name = [PREFIX, useAccount().draftsOwner, familyId, field].join(' ');
  const stored = useStored(name);
  const unsent = useMemo(() => parse(stored, initial), [stored, initial]);
  return [unsent, (change) => update(name, initial, change)];
}

/** Carries what was typed while a conversation's first message was on its way into that conversation. */
export function moveUnsent(familyId: string): void {
  for (const name of namesOf(NEW)) {
    write(name.replace(` ${NEW} `, ` ${familyId} `), read(name));
    write(name, null);
  }
}

export function useFamiliesWithUnsent(): string[] {
  const ids = useSyncExternalStore(subscribeToAll, () =>
    [...new Set(namesWith(PREFIX).map(familyIn))].sort().join(),
  );
  return ids.split(',').filter((id) => id && id !== NEW);
}

export function forgetUnsentOf(familyId: string): void {
  for (const name of namesOf(familyId)) discard(name);
}

export function forgetUnsent(exceptOwner?: string): void {
  for (const name of namesWith(PREFIX)) if (ownerIn(name) !== exceptOwner) discard(name);
  if (!exceptOwner) dropAllFiles();
}

function discard(name: string): void {
  update(name, '', () => ({ text: '', files: [] }));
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

function namesOf(familyId: string): string[] {
  return namesWith(PREFIX).filter((name) => familyIn(name) === familyId);
}

function familyIn(name: string): string | undefined {
  return name.split(' ')[2];
}
