import { hostname } from 'node:os';
import { InvalidArgumentError, Option } from 'commander';
import { lazy, type Command } from './command';

export function addDevice(program: Command): void {
  const name = new Option('--name <name>', 'the name to enrol under, when run with a key');
  program
    .subcommand('device', 'attach this machine, and lend its tools to your sessions')
    .option(
      '--share <folder>',
      'offer tools to list, read, write and transfer files in this folder',
    )
    .option(
      '--mcp-config <file>',
      'start the servers in this mcpServers JSON, and offer their tools',
    )
    .option('--shell', 'offer a tool that runs any command line as you')
    .option('--shell-env <name>', 'pass this variable on to the shell; may be repeated', variable)
    .addOption(name.default(hostname().split('.')[0], "this machine's host name"))
    .option(
      '--enroll-again',
      'enrol as a new device, after the old one was revoked; after its first use, only in a terminal',
    )
    .action(lazy(() => import('../device/attach.js'), 'attach'));
}

/** Returns a list, so that the values of a repeated flag add up. */
function variable(name: string): string[] {
  if (/^[A-Za-z_]\w*$/.test(name)) return [name];
  throw new InvalidArgumentError('Give the name of one variable, without its value.');
}
