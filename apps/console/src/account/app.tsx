import {
  MutationCache,
  QueryCache,
  QueryClient,
  QueryClientProvider,
  useQuery,
} from '@tanstack/react-query';
import { useEffect, useMemo, useState, type ReactNode } from 'react';
import { Client } from 'throughline/client';
import { forgetUnsent } from '../conversations/composer/unsent';
import { forgetDrafts } from '../parts/drafts';
import { CenteredPage } from '../parts/page';
import { hasStatus } from '../parts/queries';
import { Loading, Problem } from '../parts/states';
import { Shell } from '../shell/shell';
import { AccountContext, accountOf } from './account';
import { RETRY_MS, SERVER_URL } from './server';
import { SignIn } from './sign-in';
import { dropToken, useToken } from './token';

/** All data that a token loaded is discarded with that token. */
export function App(props: { invitation: string | undefined }): ReactNode {
  const token = useToken();
  const [invitation, setInvitation] = useState(props.invitation);
  const activeToken = invitation ? null : token;
  const queries = useMemo(() => queriesFor(activeToken), [activeToken]);
  useEffect(() => {
    if (token) return;
    forgetUnsent();
    forgetDrafts();
  }, [token]);
  return (
    <QueryClientProvider key={activeToken} client={queries}>
      {activeToken ? (
        <SignedIn token={activeToken} />
      ) : (
        <SignIn invitation={invitation} token={token} onDone={() => setInvitation(undefined)} />
      )}
    </QueryClientProvider>
  );
}

function SignedIn({ token }: { token: string }): ReactNode {
  const [client] = useState(() => new Client(SERVER_URL, token, { retryForMs: RETRY_MS }));
  const { data, errorUpdateCount, error } = useQuery({
    queryKey: ['me'],
    queryFn: () => client.me(),
    refetchInterval: ({ state }) => !state.data && RETRY_MS,
  });
  const account = useMemo(() => data && accountOf(client, data), [client, data]);
  const draftsOwner = account?.draftsOwner;
  useEffect(() => {
    if (!draftsOwner) return;
    forgetUnsent(draftsOwner);
    forgetDrafts(draftsOwner);
  }, [draftsOwner]);
  if (account)
    return (
      <AccountContext value={account}>
        <Shell />
      </AccountContext>
    );
  return (
    <CenteredPage title={errorUpdateCount > 0 ? 'The server is out of reach' : 'Throughline'}>
      {errorUpdateCount > 0 && (
        <p>This page keeps trying, and opens as soon as the server answers.</p>
      )}
      {error ? <Problem error={error} /> : <Loading />}
    </CenteredPage>
  );
}

function queriesFor(token: string | null): QueryClient {
  const onError = (error: Error): void => {
    if (token && hasStatus(error, 401)) dropToken(token, 'revoked');
    if (hasStatus(error, 403)) void queries.invalidateQueries({ queryKey: ['me'] });
  };
  // The client retries by itself, and the server tells us what is stale. We ignore the browser's
  // offline flag, because the server may be on the same machine.
  const queries = new QueryClient({
    queryCache: new QueryCache({ onError }),
    mutationCache: new MutationCache({ onError }),
    defaultOptions: {
      queries: {
        retry: false,
        staleTime: Infinity,
        networkMode: 'always',
        refetchOnWindowFocus: false,
      },
      mutations: { networkMode: 'always' },
    },
  });
  return queries;
}
