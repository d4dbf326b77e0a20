import { sign } from 'jsonwebtoken';
import { z } from 'zod';
import type { FcmConfig } from '#libs/settings';
import { failureOf } from './http';
import { DeadTarget, PUSH_LIFE_SECONDS, PushFailed, isUrgent, type Transport } from './transport';

const SCOPE = 'https://www.googleapis.com/auth/firebase.messaging';
const granted = z.object({ access_token: z.string(), expires_in: z.number() });

export function fcm({ account, apiRoot }: FcmConfig): Transport<'fcm'> {
  let access: Access | undefined;
  return {
    async send({ token }, notification, signal) {
      if (!access || access.renewAt < Date.now()) access = await signIn(account, signal);
      const message = {
        token,
        notification: { title: notification.title },
        data: Object.fromEntries(
          Object.entries(notification).filter(([, value]) => value !== null),
        ),
        android: {
          priority: isUrgent(notification) ? 'HIGH' : 'NORMAL',
          ttl: `${PUSH_LIFE_SECONDS}s`,
          notification: { tag: notification.id },
        },
      };
      const response = await fetch(`${apiRoot}/v1/projects/${account.project_id}/messages:send`, {
        method: 'POST',
        headers: { authorization: `Bearer ${access.token}`, 'content-type': 'application/json' },
        body: JSON.stringify({ message }),
        signal,
      });
      const answer = await response.text();
      if (response.ok) return;
      if (response.status === 401) access = undefined;
      // A wrong project also gives a 404, which must not remove every device's token.
      if (answer.includes('"UNREGISTERED"'))
        throw new DeadTarget('FCM says that the token is unregistered.');
      throw failureOf(response.status, response.headers.get('retry-after'));
    },
  };
}

interface Access {
  readonly token: string;
  readonly renewAt: number;
}

/** Exchanges a signed assertion for an access token, as RFC 7523 describes. */
async function signIn(account: FcmConfig['account'], signal: AbortSignal): Promise<Access> {
  const assertion = sign({ scope: SCOPE }, account.private_key, {
    algorithm: 'RS256',
    issuer: account.client_email,
    audience: account.token_uri,
    expiresIn: 3600,
  });
  const body = new URLSearchParams({
    grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer',
    assertion,
  });
  const response = await fetch(account.token_uri, { method: 'POST', body, signal });
  const { data } = granted.safeParse(await response.json().catch(() => undefined));
  if (!data)
    throw new PushFailed(`Signing in as the service account was answered with ${response.status}.`);
  return { token: data.access_token, renewAt: Date.now() + data.expires_in * 900 };
}
