import { Client } from '#libs/client';
import { digestOf } from '#libs/platform/json';
import { Connection } from '../connection';
import { PROGRAM, say } from '../terminal';
import type { Command } from './command';

/** The file is kept until a login has succeeded, so that the command can be repeated after a lost answer. */
const REDEMPTION_KEY_FILE = 'redemption.key';
const RETRY_MS = 3000;

export function addLogin(program: Command): void {
  program
    .subcommand('login', 'make this machine a device, with an enrolment link or code')
    .argument(
      '<link or code>',
      'the output of "devices enroll"; a bare code is sent to THROUGHLINE_URL',
    )
    .action(login);

  program
    .subcommand(
      'logout',
      "forget this machine's token; the device stays enrolled until it is revoked",
    )
    .action(async () => {
      const wasLoggedIn = await new Connection().forgetLogin();
      say(wasLoggedIn ? 'Logged out.' : 'This machine was not logged in.');
    });
}

async function login(given: string): Promise<void> {
  const connection = new Connection();
  const { url = await connection.url(), code } = parseInvitation(given.trim());
  const client = new Client(url, undefined, { retryForMs: RETRY_MS });
  // Each server gets a key of its own, so that none learns what another would accept.
  const secret = await connection.folder.secret(REDEMPTION_KEY_FILE);
  const idempotencyKey = digestOf([secret, client.url]);
  const { id, slug, token } = await client.redeemEnrollment(code, { idempotencyKey });
  await connection.saveLogin({ url, token });
  await connection.folder.remove(REDEMPTION_KEY_FILE);
  say(`Logged in to ${url} as the device ${slug} (${id}).`);
}

function parseInvitation(text: string): { url?: string; code: string } {
  if (!/^https?:\/\//i.test(text)) return { code: text };
  const [, url, code] = /^(.+)\/enroll\/?#(.+)$/.exec(text) ?? [];
  if (url && code) return { url, code };
  throw new Error(
    `That link holds no code. "${PROGRAM} devices enroll <name>" makes one that ends in /enroll#<code>.`,
  );
}
