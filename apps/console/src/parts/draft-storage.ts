// Local storage holds whatever has been typed and not yet sent, because it is written before a
// reload can interrupt. A name is a prefix, the account's `draftsOwner` and further words.
import { useMemo, useSyncExternalStore } from 'react';

const ANY_NAME = 'any';

/** A text that is too long for local storage lasts as long as the page. */
const overflow = new Map<string, string>();
const changes = new EventTarget();
addEventListener('storage', ({ key }) => key && announce(key));

export const subscribeToAll = subscriberTo(ANY_NAME);

export function useStored(name: string): string | null {
  const subscribe = useMemo(() => subscriberTo(name), [name]);
  return useSyncExternalStore(subscribe, () => read(name));
}

export function read(name: string): string | null {
  return overflow.get(name) ?? localStorage.getItem(name);
}

export function write(name: string, value: string | null): void {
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

export function namesWith(prefix: string): string[] {
  const all = new Set([...Object.keys(localStorage), ...overflow.keys()]);
  return [...all].filter((name) => name.startsWith(`${prefix} `));
}

export function ownerIn(name: string): string | undefined {
  return name.split(' ')[1];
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
