import { parse } from 'yaml';
import { checkWritten } from '#libs/settings';
import { examplesIn } from '../../../../test/support/manual';
import { settings } from './settings';

const LOGIN = { user: 'me', password: 'secret' };

function check(imapHost, smtpHost, more = {}) {
  const servers = { imap: { host: imapHost, ...LOGIN }, smtp: { host: smtpHost, ...LOGIN } };
  const checked = checkWritten(settings, { address: 'assistant@home.test', ...servers, ...more });
  return checked.mistake?.message ?? checked.value;
}

it.each([
  ['fastmail', 'imap.fastmail.com', 'smtp.fastmail.com', 465, 'tls'],
  ['gmail', 'IMAP.Gmail.com', 'smtp.gmail.com', 465, 'tls'],
  ['icloud', 'imap.mail.me.com', 'smtp.mail.me.com', 587, 'starttls'],
  ['microsoft', 'outlook.office365.com', 'smtp-mail.outlook.com', 587, 'starttls'],
])('knows %s and its ports by the hosts', (provider, imap, smtp, port, security) => {
  expect(check(imap, smtp)).toMatchObject({
    provider,
    imap: { port: 993, security: 'tls' },
    smtp: { port, security },
  });
});

it('keeps the port or security that is given', () => {
  const smtpOf = (given) =>
    check('imap.mail.me.com', '', { smtp: { host: 'smtp.mail.me.com', ...given } }).smtp;
  expect(smtpOf({ port: 465 })).toMatchObject({ port: 465, security: 'tls' });
  expect(smtpOf({ security: 'none' })).toMatchObject({ port: 25, security: 'none' });
});

it("takes the manual's mailbox at Microsoft", () => {
  const { surfaces } = parse(examplesIn('guides/email.md', 'yaml')[1]);
  expect(settings.parse(surfaces.email)).toMatchObject({
    provider: 'microsoft',
    oauth: { tenant: 'common' },
    smtp: { port: 587 },
  });
});

const MICROSOFT = { host: 'outlook.office365.com', user: 'me' };

it.each([
  [{}, /authservId is required, unless/],
  [{ imap: { host: 'imap.gmail.com.else.test', ...LOGIN } }, /authservId is required/],
  [{ imap: { host: 'imap.gmail.com', user: 'me' } }, /imap.password is required/],
  [{ provider: 'gmail', smtp: { host: 'a.test', user: 'me' } }, /both a user and a password/],
  [{ provider: 'gmail', oauth: { clientId: 'a' } }, /oauth is only for/],
  [{ imap: MICROSOFT }, /oauth is required/],
  [{ imap: { ...MICROSOFT, ...LOGIN }, oauth: { clientId: 'a' } }, /password must be left out/],
  [{ imap: MICROSOFT, oauth: { clientId: 'a', clientSecret: 'b' } }, /tenant is required/],
])('names what is wrong with %j', (given, message) => {
  expect(check('imap.home.test', 'smtp.home.test', given)).toMatch(message);
});
