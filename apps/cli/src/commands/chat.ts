import { MODES, OFFLINE_CHOICES } from '#libs/contracts/vocabulary';
import { lazy, type Command } from './command';

export function addChat(program: Command): void {
  program
    .subcommand('chat', 'talk in a session; approvals and questions are asked as they come')
    .option('--session <id>', 'join this session instead of opening one')
    .conflictsWith('agent', 'mode', 'title', 'onDeviceOffline')
    .option('--agent <name>', 'the agent to talk to')
    .choice('--mode <mode>', 'the mode, which decides what needs approval', MODES)
    .option('--title <title>', 'a title for the session')
    .choice(
      '--on-device-offline <choice>',
      'what a call to an offline device does',
      OFFLINE_CHOICES,
    )
    .action(lazy(() => import('../chat/join.js'), 'chat'));
}
