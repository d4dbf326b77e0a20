import { useSyncExternalStore } from 'react';
import { randomKey } from '../parts/actions';

const TOKEN = 'throughline.token';
const TOKEN_DROPPED = 'throughline.farewell';
const REDEMPTION = 'throughline.redemption';

/** The tab that writes gets no `storage` event of its own. */
function notifyThisTab(): void {
  dispatchEvent(new StorageEvent('storage'));
}

function subscribe(onChange: () => void): () => void {
  addEventListener('storage', onChange);
  return () => removeEventListener('storage', onChange);
}

/** Returns this browser's device token, which all its tabs share. */
export function useToken(): string | null {
  return useSyncExternalStore(subscribe, () => localStorage.getItem(TOKEN));
}

/** Tells whether the last token was revoked, rather than given up by signing out. */
export function useWasRevoked(): boolean {
  return useSyncExternalStore(subscribe, () => localStorage.getItem(TOKEN_DROPPED) === 'revoked');
}

/** We keep the key until a sign-in succeeds, so that it can be repeated after a lost answer. */
export function redemptionKey(): string {
  const key = localStorage.getItem(REDEMPTION) ?? randomKey();
  localStorage.setItem(REDEMPTION, key);
  return key;
}

export function storeToken(token: string): void {
  localStorage.setItem(TOKEN, token);
  localStorage.removeItem(TOKEN_DROPPED);
  localStorage.removeItem(REDEMPTION);
  notifyThisTab();
}

/** A late rejection of an earlier token does not drop the current one. */
export function dropToken(token: string, reason: 'revoked' | 'left'): void {
  const current = localStorage.getItem(TOKEN);
  // The link may report the revocation before the browser's own sign-out request is answered.
  if (current !== token && !(current === null && reason === 'left')) return;
  localStorage.setItem(TOKEN_DROPPED, reason);
  localStorage.removeItem(TOKEN);
  notifyThisTab();
}
