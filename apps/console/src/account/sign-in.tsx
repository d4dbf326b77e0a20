import { useMutation, useQuery } from '@tanstack/react-query';
import { useEffect, useState, type ReactNode } from 'react';
import { Client } from 'throughline/client';
import { Form, TextField } from '../parts/form';
import { CenteredPage } from '../parts/page';
import { hasStatus } from '../parts/queries';
import { Loading, Notice, Problem } from '../parts/states';
import { RETRY_MS, SERVER_URL, codeIn } from './server';
import { dropToken, redemptionKey, storeToken, useWasRevoked } from './token';

interface Props {
  readonly invitation: string | undefined;
  /** The browser already had this token when a link brought it here. */
  readonly token: string | null;
  readonly onDone: () => void;
}

export function SignIn({ invitation, token, onDone }: Props): ReactNode {
  const [code, setCode] = useState(invitation ?? '');
  const wasRevoked = useWasRevoked();
  const { data: current, isLoading } = useQuery({
    queryKey: [token],
    queryFn: () => deviceOf(token),
    gcTime: 0,
  });
  const { mutate, isIdle, isPending, error } = useMutation({
    async mutationFn(text: string) {
      const client = new Client(SERVER_URL, undefined, { retryForMs: RETRY_MS });
      const idempotencyKey = redemptionKey();
      storeToken((await client.redeemEnrollment(codeIn(text), { idempotencyKey })).token);
      onDone();
      await current?.client.revokeDevice(current.id);
    },
  });
  const mustRedeem = invitation !== undefined && !token && isIdle;
  useEffect(() => {
    if (mustRedeem) mutate(invitation);
  }, [mustRedeem, invitation, mutate]);

  if (mustRedeem || (token && isLoading) || (isPending && code === invitation))
    return (
      <CenteredPage title="Signing in">
        <Loading />
      </CenteredPage>
    );
  if (token)
    return (
      <CenteredPage title="This browser is signed in">
        <p>
          The link has not been used. If you use it here, this browser becomes a new device, and its
          old one is revoked.
        </p>
        <Problem error={error} />
        <button className="primary" autoFocus onClick={onDone}>
          Continue as before
        </button>
        <button onClick={() => mutate(code)}>Use the link</button>
      </CenteredPage>
    );
  return (
    <CenteredPage title="Sign in to Throughline">
      {wasRevoked && !error && (
        <Notice tone="warn">This browser was signed out: its access has been revoked.</Notice>
      )}
      <p>
        Run <code>npx throughline open</code> on the server's machine for a one-time link, or choose
        “Add a device” in a browser that is signed in.
      </p>
      <Form onSubmit={() => mutate(code)}>
        <TextField
          label="Code or link"
          required
          autoCapitalize="characters"
          autoComplete="off"
          spellCheck={false}
          placeholder="XXXX-XXXX-XXXX"
          value={code}
          onChange={setCode}
        />
        <Problem error={error} />
        <button className="primary" disabled={isPending}>
          Sign in
        </button>
      </Form>
    </CenteredPage>
  );
}

/** Drops a token that no longer works, so that the link is used without asking the user. */
async function deviceOf(token: string | null): Promise<{ client: Client; id: string } | null> {
  if (!token) return null;
  const client = new Client(SERVER_URL, token, { retryForMs: 0 });
  try {
    return { client, id: (await client.me()).deviceId ?? '' };
  } catch (error) {
    if (!hasStatus(error, 401)) throw error;
    dropToken(token, 'left');
    return null;
  }
}
