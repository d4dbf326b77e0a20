import type { UseQueryResult } from '@tanstack/react-query';
import type { Schemas } from 'throughline/client';
import { useGet, useList } from '../parts/queries';

const needs = ['approval.read'];
const MAX_NOTICES = 100;

export function usePendingApprovals(): UseQueryResult<Schemas['Approval'][]> {
  return useList('/v1/approvals', { query: { status: 'pending' }, needs });
}

/** Lists questions or notes from the inbox, because their sessions may not appear in any list. */
export function useNotices(kind: 'question' | 'note'): Schemas['Notification'][] {
  const { data = [] } = useList('/v1/notifications', {
    query: { kind },
    limit: MAX_NOTICES,
    needs: ['session.read'],
    refreshedBy: 'session',
  });
  return data;
}

export function useApproval(
  id: string,
  placeholderData?: Schemas['Approval'],
): UseQueryResult<Schemas['Approval']> {
  return useGet('/v1/approvals/{id}', { id, needs, placeholderData });
}
