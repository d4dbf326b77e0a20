import { InvalidArgumentError } from 'commander';
import { ROUTES, type GatewayOptions } from '../mcp/options';
import type { Command } from './command';
import { count } from './options';

export function addMcp(program: Command): void {
  program
    .command('mcp')
    .description(
      'serve an MCP host on standard input and output, so that it reaches you and your devices',
    )
    .option('--name <name>', 'the name that is shown as the origin of its requests', name, 'mcp')
    .option('--wait <seconds>', 'how long a tool waits before it answers with a handle', count, 25)
    .choice('--route <route>', 'where device tools are judged and run', ROUTES, 'core')
    .option('--device <slug>', 'the device to use offline, if this machine has enrolled several')
    .option('--permission-prompt', "also offer a tool for Claude Code's --permission-prompt-tool")
    .option(
      '--enroll-again',
      'enrol as a new device if the old one was revoked; after its first use, only in a terminal',
    )
    .action(async (options: GatewayOptions) => {
      const { serveGateway } = await import('../mcp/server.js');
      await serveGateway(options, program.version() ?? '');
    });
}

function name(text: string): string {
  if (text.trim() !== '' && text.length <= 200) return text;
  throw new InvalidArgumentError('It must have 1 to 200 characters.');
}
