import type { UseInfiniteQueryResult, UseQueryResult } from '@tanstack/react-query';
import type { Schemas } from 'throughline/client';
import { useAccount } from '../account/account';
import { ANY, useApiQuery, usePages } from '../parts/api';

export function useSessions(): UseInfiniteQueryResult<Schemas['Session'][]> {
  return usePages(
    ['session', ANY],
    (client, query) =>
      client.request('get', '/v1/sessions', { query: { ...query, order: 'spoken' } }),
    useAccount().can('session.read'),
  );
}

export function useSession(id: string): UseQueryResult<Schemas['SessionDetail']> {
  return useApiQuery(['session', id], (client) => client.getSession(id), {
    needs: ['session.read'],
  });
}

export function useAgents(): UseQueryResult<Schemas['Agent'][]> {
  return useApiQuery(['agents'], (client) => client.listAgents(), { staleTime: 0 });
}

export function titleOf({ title }: { title: string | null }): string {
  return title?.trim() || 'Untitled conversation';
}
