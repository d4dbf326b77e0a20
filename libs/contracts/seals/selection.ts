import type { KeyObject } from 'node:crypto';
import { digestOf } from '#libs/platform/json';
import type { SelectionView } from '../views/audit';
import { isValidSignature, publicKeyNameOf, signatureOf, type Stored } from './seal';

/** A selection holds these streams, and all streams of these principals. */
export type Selection = Pick<SelectionView, 'streams' | 'principals'>;

export function isSelected(
  chosen: Selection | null,
  { stream, principalId }: Pick<Stored, 'stream' | 'principalId'>,
): boolean {
  return (
    !chosen || chosen.streams.includes(stream) || chosen.principals.includes(principalId ?? '')
  );
}

/** Without a signature, anybody could remove a stream and claim that it was never selected. */
export function signSelection({ streams, principals }: Selection, key: KeyObject): SelectionView {
  const signature = signatureOf(messageOf({ streams, principals }), key);
  return { streams, principals, key: publicKeyNameOf(key), signature };
}

export function isSelectionSigned({ key, signature, ...selection }: SelectionView): boolean {
  return isValidSignature(signature, messageOf(selection), key);
}

function messageOf({ streams, principals }: Selection): string {
  return `throughline selection 1\n${digestOf({ streams, principals })}`;
}
