import type { Command } from 'commander';
import { Client } from '#libs/client';
import { Connection } from '../connection';
import { PROGRAM, say } from '../terminal';

export function addLogin(program: Command): void {
  program
    .command('login')
    .description('make this machine a device, with an enrolment link or code')
    .argument(
      '<link or code>',
      `from "${PROGRAM} devices enroll"; a bare code goes to THROUGHLINE_URL`,
    )
    .action(login);

  program
    .command('logout')
    .description("forget this machine's token; the device stays enrolled until it is revoked")
    .action(async () => {
      say(
        (await new Connection().forgetLogin()) ? 'Logged out.' : 'This machine was not logged in.',
      );
    });
}

async function login(given: string): Promise<void> {
  const connection = new Connection();
  const { url = await connection.url(), code } = parseInvitation(given.trim());
  const { id, slug, token } = await new Client(url).redeemEnrollment(code);
  await connection.saveLogin({ url, token });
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
