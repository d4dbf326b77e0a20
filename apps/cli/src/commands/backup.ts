import { lazy, type Command } from './command';

const KEY_FILE = "the copy of the deployment key (default: the backup's name with .key added)";

export function addBackup(program: Command): void {
  program
    .subcommand('backup <file>', "save the running server's log, artifacts and settings")
    .option('--key-file <file>', `where to keep ${KEY_FILE}`)
    .requests(lazy(() => import('../backup/backup.js'), 'backUp'));

  program
    .subcommand('restore <file>', 'load a backup into an empty deployment; run it again to resume')
    .option('--key-file <file>', KEY_FILE)
    .option('--skip-damaged', 'leave out the artifacts that are missing or damaged in the file')
    .prints(lazy(() => import('../audit/storage.js'), 'restore'));
}
