import { buffer } from 'node:stream/consumers';
import { ImapFlow } from 'imapflow';
import { createTransport } from 'nodemailer';
import PostalMime from 'postal-mime';
import { SMTPServer } from 'smtp-server';
import { trustedCertificate } from '../certificate';
import { cleanUp } from '../cleanup';
import { Relay, listen } from '../ports';
import { until } from '../until';
import { startDovecot } from './dovecot';
import { APP, startSignInService } from './microsoft';
import { RECEIVERS } from './receivers';
import { Service } from './service';

const ADDRESS = 'assistant@home.test';
const LOGIN = { user: 'assistant', password: 'stand-in-secret' };
export const JUNK = 'Unwanted';
const CODES = { throttled: 421, broken: 451, blocked: 550, tooLarge: 552 };
const composer = createTransport({ streamTransport: true, buffer: true });

/** A real IMAP server and an SMTP server. Only the receiver that checks DMARC is played, by its header. */
export class MailService extends Service {
  limit = Infinity;

  /** Microsoft takes access tokens and no password, and replaces the Message-ID of what it sends. */
  static async start({ atMicrosoft = false } = {}) {
    const service = new MailService();
    if (atMicrosoft) {
      service.accessToken = LOGIN.password;
      service.microsoft = await startSignInService(service.accessToken);
    }
    const { cert, key, ...files } = trustedCertificate();
    const port = await startDovecot(LOGIN.password, files, atMicrosoft ? 'xoauth2' : 'plain');
    service.relay = await Relay.to(`tcp://127.0.0.1:${port}`);
    service.imap = new ImapFlow({
      host: '127.0.0.1',
      port,
      secure: true,
      tls: { ca: cert },
      auth: { user: LOGIN.user, pass: LOGIN.password, accessToken: service.accessToken },
      logger: false,
      disableAutoIdle: true,
    });
    await service.imap.connect();
    await service.imap.mailboxOpen('INBOX');
    cleanUp.add(() => service.imap.close());

    const smtp = new SMTPServer({
      cert,
      key,
      disableReverseLookup: true,
      authMethods: atMicrosoft ? ['XOAUTH2'] : ['PLAIN', 'LOGIN'],
      onAuth: ({ username, password, accessToken }, _, done) =>
        done((password ?? accessToken) === LOGIN.password ? null : new Error('No'), {
          user: username,
        }),
      async onData(stream, { envelope }, done) {
        const raw = await PostalMime.parse(await buffer(stream));
        if (atMicrosoft) raw.messageId = `<${service.sent.length}@outlook.test>`;
        const to = envelope.rcptTo.map(({ address }) => address).join();
        const refusal = service.accept({
          to,
          files: raw.attachments.map((it) => ({
            name: it.filename,
            data: Buffer.from(it.content),
          })),
          text: (raw.text ?? '').replaceAll('\r\n', '\n').replace(/\n$/, ''),
          raw,
        });
        done(refusal && Object.assign(new Error(refusal), { responseCode: CODES[refusal] }));
      },
    }).on('error', () => undefined);
    const server = { host: '127.0.0.1', ...(atMicrosoft ? { user: LOGIN.user } : LOGIN) };
    service.config = {
      address: ADDRESS,
      ...(atMicrosoft
        ? {
            provider: 'microsoft',
            oauth: { clientId: APP.clientId, authority: service.microsoft.url },
          }
        : { authservId: 'mx.home.test' }),
      imap: { ...server, port: Number(new URL(service.relay.url).port) },
      smtp: { ...server, security: 'starttls', port: await listen(smtp.server) },
    };
    return service;
  }

  idFor = (n) => `person${n}@people.test`;

  /** Mail in the inbox is announced, so this waits until the server has dealt with it. */
  async deliver(letter) {
    const { uid } = await this.imap.append(
      letter.isJunk ? JUNK : 'INBOX',
      letter.source ?? (await this.compose(letter)),
      letter.flags ?? [],
      letter.arrivedAt,
    );
    if (letter.isJunk) return;
    await until(async () => {
      await this.imap.noop();
      const { flags } = await this.imap.fetchOne(String(uid), { flags: true }, { uid: true });
      return flags?.has('\\Seen') && flags.has('$Throughline');
    });
  }

  /** Each person's mails are one thread, unless `mail` says otherwise. */
  async compose({ serial, from, text, files = [], inReplyTo, mail = {} }) {
    const thread = inReplyTo
      ? [inReplyTo.raw.references?.split(' ') ?? [], inReplyTo.raw.messageId].flat()
      : [`<first.${from}>`];
    const { message } = await composer.sendMail({
      from,
      to: ADDRESS,
      subject: 'Re: Plans',
      messageId: `<${serial}@people.test>`,
      references: thread,
      inReplyTo: thread.at(-1),
      text,
      attachments: files.map((it) => ({
        filename: it.name,
        contentType: it.type,
        content: it.data,
      })),
      ...mail,
    });
    const verdict =
      mail.verdict ?? 'mx.home.test; spf=pass; dmarc=pass (p=reject) header.from=people.test';
    const headers = this.microsoft
      ? RECEIVERS.microsoft({ dmarc: 'pass' })
      : [`Authentication-Results: ${verdict}`];
    return Buffer.concat([Buffer.from(`${headers.join('\r\n')}\r\n`), message]);
  }

  drop() {
    this.relay.cut();
  }

  assertIsText({ raw }) {
    expect(raw).toMatchObject({ subject: 'Re: Plans', to: [expect.anything()] });
    const tags = raw.html?.match(/(?<=<)\w+/g) ?? [];
    expect(tags.filter((tag) => !/^(div|span|br|a|pre|blockquote)$/.test(tag))).toEqual([]);
    for (const [, target, text] of raw.html?.matchAll(/<a href="(.*?)">(.*?)<\/a>/g) ?? [])
      expect(text).toBe(target);
    expect(raw.headers.map(({ key }) => key)).not.toContain('bcc');
    expect(raw.headers).toContainEqual(
      expect.objectContaining({ key: 'auto-submitted', value: 'auto-replied' }),
    );
  }

  boldIn({ raw }) {
    return raw.html.match(/(?<=font-weight:bold">).*?(?=<)/g);
  }
}
