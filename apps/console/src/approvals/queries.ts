import type { UseQueryResult } from '@tanstack/react-query';
import type { Schemas } from 'throughline/client';
import { ANY, useApiQuery } from '../parts/api';

const needs = ['approval.read'];
const MAX_NOTICES = 100;

export function usePendingApprovals(): UseQueryResult<Schemas['Approval'][]> {
  return useApiQuery(['approval', ANY], (client) => client.listApprovals('pending'), { needs });
}

/** Lists questions or notes from the inbox, because their sessions may not appear in any list. */
export function useNotices(kind: 'question' | 'note'): Schemas['Notification'][] {
  const { data = [] } = useApiQuery(
    ['session', ANY, kind],
    (client) => client.list('/v1/notifications', { query: { kind }, limit: MAX_NOTICES }),
    { needs: ['session.read'] },
  );
  return data;
}

export function useApproval(
  id: string,
  placeholderData?: Schemas['Approval'],
): UseQueryResult<Schemas['Approval']> {
  return useApiQuery(['approval', id], (client) => client.getApproval(id), {
    needs,
    placeholderData,
  });
}
