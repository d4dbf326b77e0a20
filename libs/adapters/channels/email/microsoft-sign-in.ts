import { z } from 'zod';
import { SharedChecks, pause } from '#libs/platform/concurrency';
import { SEND_TIMEOUT_MS, type ChannelContext } from '../channel';
import type { MailOAuth } from './settings';

const USER_SCOPE =
  'https://outlook.office.com/IMAP.AccessAsUser.All https://outlook.office.com/SMTP.Send offline_access';
const APP_SCOPE = 'https://outlook.office365.com/.default';
const RENEW_EARLY_MS = 5 * 60 * 1000;
const PURPOSE = 'mail sign-in';

const tokens = z.object({
  access_token: z.string(),
  expires_in: z.number(),
  refresh_token: z.string().optional(),
});
const deviceCode = z.object({
  device_code: z.string(),
  user_code: z.string(),
  verification_uri: z.string(),
  interval: z.number().default(5),
});
const refusal = z.object({ error: z.string(), error_description: z.string().default('') });

class OAuthError extends Error {
  constructor(
    readonly code: string,
    description: string,
  ) {
    super(`Microsoft refuses the sign-in of surfaces.email.oauth (${code}). ${description}`);
  }
}

/**
 * Gets the access tokens that Microsoft takes in place of a password. An app with a client secret
 * signs in as itself. Otherwise a person signs in once, and the refresh token is kept encrypted.
 */
export class MicrosoftSignIn {
  private current: { readonly token: string; readonly renewAt: number } | undefined;
  private readonly renewals = new SharedChecks<string | undefined>();
  /** Its name changes with the app, the user and the deployment key, so it never holds another's token. */
  private readonly file: string;

  constructor(
    private readonly oauth: MailOAuth,
    private readonly user: string,
    private readonly context: ChannelContext,
  ) {
    this.file = `mail-${context.key.keyedHash(PURPOSE, `${oauth.clientId} ${user}`).slice(0, 16)}.token`;
  }

  /** Returns undefined until a person has signed in, and again once Microsoft has ended that sign-in. */
  accessToken(): Promise<string | undefined> {
    return this.renewals.run(this.user, async () =>
      this.current && Date.now() < this.current.renewAt ? this.current.token : this.renew(),
    );
  }

  /** Call this when a token is refused before it expires, as after a change of password. */
  forgetAccessToken(): void {
    this.current = undefined;
  }

  /**
   * Asks in the log for a sign-in with a code (RFC 8628), and waits for it. Any account can enter
   * the code, so the sign-in is kept only if `verify` can open the mailbox with it.
   */
  async ask(verify: (accessToken: string) => Promise<void>, signal: AbortSignal): Promise<void> {
    const code = deviceCode.parse(await this.post('devicecode', { scope: USER_SCOPE }, signal));
    this.context.log.warn(
      `to connect the mailbox, open ${code.verification_uri}, enter ${code.user_code}, and sign in as ${this.user}`,
    );
    const grant = {
      grant_type: 'urn:ietf:params:oauth:grant-type:device_code',
      device_code: code.device_code,
    };
    for (let seconds = code.interval; ;) {
      await pause(seconds * 1000, signal);
      try {
        const granted = tokens.parse(await this.post('token', grant, signal));
        await verify(granted.access_token);
        await this.keep(granted);
        return;
      } catch (error) {
        if (isRefusal(error, 'slow_down')) seconds += 5;
        else if (!isRefusal(error, 'authorization_pending')) throw error;
      }
    }
  }

  private async renew(): Promise<string | undefined> {
    const grant = await this.storedGrant();
    try {
      return grant && (await this.keep(tokens.parse(await this.post('token', grant))));
    } catch (error) {
      const hasEnded = isRefusal(error, 'invalid_grant', 'interaction_required');
      if (hasEnded && !this.oauth.clientSecret) return undefined;
      throw error;
    }
  }

  private async storedGrant(): Promise<Record<string, string> | undefined> {
    const { clientSecret } = this.oauth;
    if (clientSecret)
      return { grant_type: 'client_credentials', client_secret: clientSecret, scope: APP_SCOPE };
    const { dataFolder, key } = this.context;
    const kept = await dataFolder.read(this.file);
    if (!kept) return undefined;
    const refreshToken = key.decrypt(PURPOSE, kept);
    return { grant_type: 'refresh_token', refresh_token: refreshToken, scope: USER_SCOPE };
  }

  /** A refresh token lasts 90 days, so each new one replaces the old. */
  private async keep(granted: z.infer<typeof tokens>): Promise<string> {
    const { access_token: token, expires_in: seconds, refresh_token: refreshToken } = granted;
    const { dataFolder, key } = this.context;
    if (refreshToken) await dataFolder.write(this.file, key.encrypt(PURPOSE, refreshToken));
    this.current = { token, renewAt: Date.now() + seconds * 1000 - RENEW_EARLY_MS };
    return token;
  }

  private async post(
    endpoint: 'devicecode' | 'token',
    fields: Record<string, string>,
    signal?: AbortSignal,
  ): Promise<unknown> {
    const { authority, tenant, clientId } = this.oauth;
    const timeout = AbortSignal.timeout(SEND_TIMEOUT_MS);
    const response = await fetch(`${authority}/${tenant}/oauth2/v2.0/${endpoint}`, {
      method: 'POST',
      body: new URLSearchParams({ client_id: clientId, ...fields }),
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
    }).catch((cause: unknown) => {
      throw new Error(`The sign-in service at ${authority} could not be reached.`, { cause });
    });
    const body: unknown = await response.json().catch(() => undefined);
    if (response.ok) return body;
    const refused = refusal.safeParse(body).data;
    throw refused
      ? new OAuthError(refused.error, refused.error_description.split(/[\r\n]/)[0] ?? '')
      : new Error(`The sign-in service at ${authority} answered ${response.status}.`);
  }
}

function isRefusal(error: unknown, ...codes: string[]): boolean {
  return error instanceof OAuthError && codes.includes(error.code);
}
