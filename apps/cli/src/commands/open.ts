import type { Scope } from '#libs/contracts/vocabulary';
import { browserFor } from '../browser-device';
import { when } from '../terminal';
import type { Command } from './command';

export function addOpen(program: Command): void {
  program
    .subcommand(
      'open',
      'print a one-time link that signs a browser in to the console, with your scopes and roles',
    )
    .option('--name <name>', 'what to call that browser')
    .requests(async (client, { name }: { name?: string }) => {
      const { scopes, roles } = await client.me();
      const browser = browserFor({ scopes: scopes as Scope[], roles }, name);
      const link = await client.issueEnrollment(browser);
      const text = `Open this in a browser, once, before ${when(link.expiresAt)}:\n\n  ${link.url}`;
      return { json: link, text };
    });
}
