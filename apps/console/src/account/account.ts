import { createContext, use } from 'react';
import type { Client, Schemas } from 'throughline/client';

interface Account {
  readonly client: Client;
  readonly me: Schemas['Me'];
  readonly deviceId: string;
  /** This changes when a device is marked as shared, so that others never see what was typed before. */
  readonly draftsOwner: string;
  readonly can: (...anyOf: string[]) => boolean;
}

export const AccountContext = createContext<Account | null>(null);

export function accountOf(client: Client, me: Schemas['Me']): Account {
  const held = new Set([...me.scopes, ...rolesOf(me)]);
  const deviceId = me.deviceId ?? '';
  return {
    client,
    me,
    deviceId,
    draftsOwner: me.shared ? `${deviceId}.shared` : deviceId,
    can: (...anyOf) => anyOf.some((need) => held.has(need)),
  };
}

export function useAccount(): Account {
  const account = use(AccountContext);
  if (!account) throw new Error('Nobody is signed in.');
  return account;
}

export function rolesOf({ manager, roles }: Pick<Schemas['Me'], 'manager' | 'roles'>): string[] {
  return [...(manager ? ['manager'] : []), ...roles];
}
