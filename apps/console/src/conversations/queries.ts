import type { UseInfiniteQueryResult, UseQueryResult } from '@tanstack/react-query';
import type { Schemas } from 'throughline/client';
import { useGet, useList, usePages } from '../parts/queries';

export function useConversations(isArchive: boolean): UseInfiniteQueryResult<Schemas['Session'][]> {
  const archived = isArchive ? 'true' : 'false';
  return usePages('/v1/sessions', {
    query: { of: 'conversations', order: 'spoken', archived },
    needs: ['session.read'],
  });
}

/** Lists the sessions of a conversation that have been spoken in, newest first. */
export function useVersions(familyId: string): UseQueryResult<Schemas['Session'][]> {
  return useList('/v1/sessions', { query: { of: 'conversations', forks: 'all', familyId } });
}

export function useSession(id: string): UseQueryResult<Schemas['SessionDetail']> {
  return useGet('/v1/sessions/{id}', { id, needs: ['session.read'] });
}

export function useAgents(): UseQueryResult<Schemas['Agent'][]> {
  return useList('/v1/agents', { staleTime: 0 });
}

export function lastSpokenAt({ lastMessageAt, openedAt }: Schemas['Session']): string {
  return lastMessageAt ?? openedAt;
}

export function titleOf({ title }: { title: string | null }): string {
  return title?.trim() || 'Untitled conversation';
}
