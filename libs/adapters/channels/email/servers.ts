import { ImapFlow } from 'imapflow';
import { createTransport, type SendMailOptions } from 'nodemailer';
import { codeOf, messageOf } from '#libs/platform/logging';
import { SEND_TIMEOUT_MS, TRANSFER_TIMEOUT_MS, type ChannelContext } from '../channel';
import { Undeliverable } from '../outbound';
import { MicrosoftSignIn } from './microsoft-sign-in';
import type { MailConfig, MailProvider } from './settings';

/** Polling covers a server that lacks IDLE, and a connection that has gone silent. */
export const POLL_MS = 30_000;

const PASSWORD_HINTS: Record<MailProvider, string> = {
  fastmail: ' Fastmail takes only an app password, with access to IMAP and SMTP.',
  gmail: ' Gmail takes only an app password.',
  icloud: ' iCloud takes only an app-specific password.',
  microsoft: ' Microsoft takes no password: set surfaces.email.oauth.',
};

interface SmtpError {
  readonly responseCode?: number;
  readonly response?: string;
  readonly command?: string;
}

export class MailServers {
  private readonly microsoft: MicrosoftSignIn | undefined;

  constructor(
    private readonly config: MailConfig,
    context: ChannelContext,
  ) {
    this.microsoft = config.oauth && new MicrosoftSignIn(config.oauth, config.imap.user, context);
  }

  /** This may first wait for a person to sign in. */
  async withMailbox(work: (imap: ImapFlow) => Promise<void>, signal: AbortSignal): Promise<void> {
    const { microsoft } = this;
    if (microsoft && !(await microsoft.accessToken()))
      await microsoft.ask((token) => this.open(token, () => Promise.resolve(), signal), signal);
    await this.open(await microsoft?.accessToken(), work, signal);
  }

  async send(mail: SendMailOptions): Promise<void> {
    const { host, port, security, user, password: pass } = this.config.smtp;
    const accessToken = await this.microsoft?.accessToken();
    if (this.microsoft && !accessToken) throw new Error('The mailbox is waiting for a sign-in.');
    const login = pass || !accessToken ? { pass } : ({ type: 'OAuth2', accessToken } as const);
    try {
      await createTransport({
        host,
        port,
        secure: security === 'tls',
        requireTLS: security === 'starttls',
        ignoreTLS: security === 'none',
        auth: user ? { user, ...login } : undefined,
        connectionTimeout: SEND_TIMEOUT_MS,
        greetingTimeout: SEND_TIMEOUT_MS,
        socketTimeout: mail.attachments?.length ? TRANSFER_TIMEOUT_MS : SEND_TIMEOUT_MS,
      }).sendMail(mail);
    } catch (error) {
      const { responseCode = 0 } = error as SmtpError;
      const isRefused = codeOf(error) === 'EAUTH' && responseCode >= 500;
      throw isRefused ? this.refusedLogin('smtp') : smtpFailureOf(error);
    }
  }

  private async open(
    accessToken: string | undefined,
    work: (imap: ImapFlow) => Promise<void>,
    signal: AbortSignal,
  ): Promise<void> {
    signal.throwIfAborted();
    const { host, port, security, user, password: pass, mailbox } = this.config.imap;
    const imap = new ImapFlow({
      host,
      port,
      secure: security === 'tls',
      doSTARTTLS: security === 'tls' ? undefined : security === 'starttls',
      auth: { user, pass, accessToken },
      logger: false,
      autoIdleDelay: 100,
      connectionTimeout: SEND_TIMEOUT_MS,
      socketTimeout: 2 * POLL_MS,
    });
    const close = (): void => {
      imap.close();
    };
    imap.on('error', close);
    signal.addEventListener('abort', close);
    try {
      await imap.connect();
      await imap.mailboxOpen(mailbox);
      await work(imap);
    } catch (error) {
      const { authenticationFailed, mailboxMissing } = error as Partial<Record<string, boolean>>;
      if (authenticationFailed) throw this.refusedLogin('imap');
      throw mailboxMissing
        ? new Error('The IMAP server lacks the folder named in surfaces.email.imap.mailbox.')
        : error;
    } finally {
      signal.removeEventListener('abort', close);
      close();
    }
  }

  private refusedLogin(server: 'imap' | 'smtp'): Error {
    const { provider, [server]: login } = this.config;
    const protocol = server.toUpperCase();
    const refuses = `The ${protocol} server refuses surfaces.email.${server}.user`;
    if (login.password)
      return new Error(`${refuses} and password.${provider ? PASSWORD_HINTS[provider] : ''}`);
    this.microsoft?.forgetAccessToken();
    return new Error(
      `${refuses} with this sign-in. It must be for that mailbox, and ${protocol} must be turned on for it.`,
    );
  }
}

/** The text of a server's answer may quote the mail, so only its codes are kept. */
function smtpFailureOf(error: unknown): Error {
  const { responseCode = 0, response = '', command = '' } = error as SmtpError;
  const codes = /^\d{3}([ -]\d\.\d+\.\d+)?/.exec(response)?.[0];
  if (responseCode >= 550 && ['RCPT TO', 'DATA'].includes(command))
    return new Undeliverable(`The SMTP server answered ${codes ?? responseCode}.`);
  return new Error(`SMTP failed: ${codes ?? messageOf(error)} (${codeOf(error) ?? 'no code'}).`, {
    cause: error,
  });
}
