import type { UseInfiniteQueryResult, UseQueryResult } from '@tanstack/react-query';
import type { Schemas } from 'throughline/client';
import { useGet, useList, usePages } from '../parts/queries';

export function useSessions(): UseInfiniteQueryResult<Schemas['Session'][]> {
  return usePages('/v1/sessions', { query: { order: 'spoken' }, needs: ['session.read'] });
}

export function useSession(id: string): UseQueryResult<Schemas['SessionDetail']> {
  return useGet('/v1/sessions/{id}', { id, needs: ['session.read'] });
}

export function useAgents(): UseQueryResult<Schemas['Agent'][]> {
  return useList('/v1/agents', { staleTime: 0 });
}

export function titleOf({ title }: { title: string | null }): string {
  return title?.trim() || 'Untitled conversation';
}
