import { useState } from 'react';
import { useAccount } from '../account/account';

const kept = new Map<string, unknown>();

/** Keeps a search or a filter through visits to other screens. Unlike a draft, it is never stored. */
export function useKeptState<Value>(name: string, initial: Value): [Value, (next: Value) => void] {
  const key = `${useAccount().draftsOwner} ${name}`;
  const [value, setValue] = useState((kept.get(key) as Value | undefined) ?? initial);
  return [
    value,
    (next) => {
      kept.set(key, next);
      setValue(next);
    },
  ];
}
