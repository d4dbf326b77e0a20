import { lazy, type Command } from './command';
import { count } from './options';

export function addDoctor(program: Command): void {
  program
    .subcommand(
      'doctor',
      "check this machine's settings and the services that they name, and say how to fix each fault",
    )
    .option('--timeout <seconds>', 'how long each check may take', count, 60)
    .prints(lazy(() => import('../doctor/doctor.js'), 'doctor'));
}
