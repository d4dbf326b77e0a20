import { z } from 'zod';
import { apiRoot, secret, surfaceFields } from '#libs/settings';

const PROVIDERS = ['fastmail', 'gmail', 'icloud', 'microsoft'] as const;
export type MailProvider = (typeof PROVIDERS)[number];

const PROVIDER_HOSTS: Record<MailProvider, RegExp> = {
  fastmail: /\.(fastmail|messagingengine)\.com$/i,
  gmail: /\.(gmail|googlemail)\.com$/i,
  icloud: /\.mail\.(me|icloud)\.com$/i,
  microsoft: /\.(office365|office|outlook)\.com$/i,
};

/** These providers take outgoing mail on port 587 alone. */
const STARTTLS_ONLY: readonly (MailProvider | undefined)[] = ['icloud', 'microsoft'];

const text = z.string().min(1);

const server = {
  host: z
    .string()
    .regex(/^[\w.-]+$|^[\da-f]*:[\da-f:]*:[\da-f]*$/i, 'must be a name or address, with no port')
    .describe("The server's name or address."),
  port: z
    .int()
    .min(1)
    .max(65_535)
    .optional()
    .describe('The port. Its default [depends on the provider](../guides/email.md#providers).'),
  security: z
    .enum(['tls', 'starttls', 'none'])
    .optional()
    .describe('By default it is `starttls` on the usual ports for that, and otherwise `tls`.'),
};

const imap = z
  .strictObject({
    ...server,
    user: secret.describe('The login name.'),
    password: secret.optional().describe('The password. Leave it out with `oauth`.'),
    mailbox: text.default('INBOX').describe('The folder that is read beside the junk folder.'),
  })
  .transform(({ port, security = port === 143 ? 'starttls' : 'tls', ...rest }) => ({
    ...rest,
    security,
    port: port ?? (security === 'tls' ? 993 : 143),
  }));

const smtp = z
  .strictObject({
    ...server,
    user: secret.optional().describe('The login name, if the server needs one.'),
    password: secret.optional().describe('The password for that name.'),
  })
  .transform((given) => {
    const usualPort = STARTTLS_ONLY.includes(providerAt(given.host)) ? 587 : 465;
    const security =
      given.security ?? ([25, 587].includes(given.port ?? usualPort) ? 'starttls' : 'tls');
    const port = given.port ?? { tls: 465, starttls: 587, none: 25 }[security];
    return { ...given, security, port };
  });

const oauth = z.strictObject({
  clientId: text.describe('The id of your app in Microsoft Entra.'),
  clientSecret: secret.optional().describe('With it and `tenant`, the app signs in as itself.'),
  tenant: z
    .string()
    .regex(/^[\w.-]+$/, "must be a tenant's id or domain")
    .default('common')
    .describe("Your tenant's id or domain, if the app is for your organisation alone."),
  authority: apiRoot
    .default('https://login.microsoftonline.com')
    .describe("The base URL of Microsoft's sign-in."),
});

export type MailOAuth = z.infer<typeof oauth>;

const written = z.strictObject({
  ...surfaceFields,
  address: z
    .string()
    .regex(/^[^\s@<>",;]+@[^\s@<>",;]+$/, 'must be a bare mail address')
    .toLowerCase()
    .describe("The assistant's mail address."),
  provider: z.enum(PROVIDERS).optional().describe('By default it is inferred from `imap.host`.'),
  authservId: text
    .toLowerCase()
    .optional()
    .describe(
      "The name in your receiver's `Authentication-Results` header. It is required without a provider, and unused with one.",
    ),
  oauth: oauth.optional(),
  imap,
  smtp,
});

export type MailConfig = z.infer<typeof written>;
export const settings = written.transform(completed);

/** Names the provider if its IMAP host shows it, and checks the settings that depend on each other. */
function completed(mail: MailConfig, context: z.RefinementCtx): MailConfig {
  const { authservId, oauth, imap, smtp, provider = providerAt(imap.host) } = mail;
  const refuse = (setting: string, message: string): void => {
    context.addIssue({ code: 'custom', path: setting.split('.'), message });
  };
  if (!provider && !authservId)
    refuse('authservId', `is required, unless the provider is one of ${PROVIDERS.join(', ')}`);
  if (oauth && provider !== 'microsoft') refuse('oauth', 'is only for a mailbox at Microsoft');
  if (oauth?.clientSecret && oauth.tenant === 'common')
    refuse('oauth.tenant', 'is required with a clientSecret');
  if (oauth && imap.password) refuse('imap.password', 'must be left out with oauth');
  if (!oauth && !imap.password)
    refuse(provider === 'microsoft' ? 'oauth' : 'imap.password', 'is required');
  if (smtp.password ? !smtp.user : smtp.user && !oauth)
    refuse('smtp', 'must have both a user and a password, or neither');
  return { ...mail, provider };
}

function providerAt(host: string): MailProvider | undefined {
  return PROVIDERS.find((provider) => PROVIDER_HOSTS[provider].test(host));
}
