import { useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useAccount } from '../account/account';
import { useAction, type Action } from '../parts/actions';
import { ActionButton } from '../parts/form';
import { Problem } from '../parts/states';

export function useRefresh(sessionId: string): Action {
  const queries = useQueryClient();
  return useAction((client) => client.refreshTools(sessionId), {
    onSuccess: () => queries.invalidateQueries({ queryKey: ['session', sessionId] }),
  });
}

/** Offers a refresh, because a session keeps the tools that it opened with. */
export function NewToolsNotice({ session }: { session: Schemas['SessionDetail'] }): ReactNode {
  const { can } = useAccount();
  const refresh = useRefresh(session.id);
  if (session.unseenDevices.length === 0 || !can('session.write')) return null;
  return (
    <>
      <Problem error={refresh.error} />
      <div className="notice row">
        <span className="grow">
          There are new tools on {session.unseenDevices.map(({ slug }) => slug).join(', ')}.
        </span>
        <ActionButton action={refresh}>Use them here</ActionButton>
      </div>
    </>
  );
}
