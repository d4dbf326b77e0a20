import { createContext, use, useCallback, useMemo } from 'react';
import { resend, type Resending, type Schemas } from 'throughline/client';
import { useLocation } from 'wouter';
import { useAccount } from '../account/account';
import { useAction } from '../parts/actions';
import type { Message } from './transcript';

interface Family {
  readonly familyId: string;
  /** This is undefined while the person cannot retry or edit. */
  readonly forks?: {
    /** Returns the id of the fork, which `open` then shows. */
    readonly edit: (message: Message, text: string, idempotencyKey: string) => Promise<string>;
    readonly retry: (request: readonly [Message, ...Message[]]) => void;
    readonly open: (sessionId: string) => void;
  };
}

export const FamilyContext = createContext<Family | null>(null);

export function useFamily(): Family {
  const family = use(FamilyContext);
  if (!family) throw new Error('No conversation is open.');
  return family;
}

/** Returns the value for `FamilyContext`, and the error of the last retry. */
export function useResending(
  { id, mode, familyId }: Schemas['Session'],
  isAllowed: boolean,
): [Family, Error | null] {
  const { client } = useAccount();
  const [, navigate] = useLocation();
  const open = useCallback((forkId: string) => navigate(`/sessions/${forkId}`), [navigate]);
  const { mutate, isPending, error } = useAction((_, once, request: Resending) =>
    once([id, request], (keyed) => resend(client, { id, mode }, { ...request, ...keyed })),
  );
  const isOffered = isAllowed && !isPending;
  const family = useMemo((): Family => {
    const forks: Family['forks'] = {
      open,
      retry: (request) =>
        mutate(asOneMessage(request), { onSuccess: ({ session }) => open(session.id) }),
      async edit(message, content, key) {
        const edited = { ...asOneMessage([message]), content, idempotencyKey: [id, key].join() };
        return (await resend(client, { id, mode }, edited)).session.id;
      },
    };
    return { familyId, forks: isOffered ? forks : undefined };
  }, [client, id, mode, familyId, isOffered, mutate, open]);
  return [family, error];
}

/** A fork leaves a run out whole, so what steered the run is sent again with its first message. */
function asOneMessage(messages: readonly [Message, ...Message[]]): Resending {
  return {
    revision: messages[0].revision,
    content: messages
      .map(({ content }) => content)
      .filter(Boolean)
      .join('\n\n'),
    trust: messages.every(({ trust }) => trust === 'USER') ? 'USER' : 'EXTERNAL_UNTRUSTED',
    attachments: messages.flatMap(({ attachments = [] }) => attachments),
  };
}
