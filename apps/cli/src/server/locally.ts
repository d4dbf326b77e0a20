import { CHANNELS } from '#libs/adapters/channels';
import { Log } from '#libs/platform/logging';
import { Environment, Settings } from '#libs/settings';
import { interruption } from '../signals';
import { Teardown } from './teardown';

export interface LocalContext {
  readonly settings: Settings;
  readonly log: Log;
  readonly teardown: Teardown;
  readonly signal: AbortSignal;
}

/** Runs a command that opens the stores itself, and closes them however the command ends. */
export async function locally<T>(
  work: (context: LocalContext) => Promise<T>,
  { signal } = interruption(),
): Promise<T> {
  const log = new Log('error');
  const teardown = new Teardown(log.failure('could not close a store'));
  try {
    const settings = new Settings(new Environment(), CHANNELS);
    return await work({ settings, log, teardown, signal });
  } finally {
    await teardown.run();
  }
}
