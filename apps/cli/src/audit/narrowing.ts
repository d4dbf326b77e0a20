import type { Client } from '#libs/client';
import { deviceIdInLog } from '../devices';
import { instantIn } from './instants';

/** Events and calls are both narrowed by these options. */
export interface NarrowingOptions {
  readonly principal?: string;
  readonly session?: string;
  readonly device?: string;
  readonly tool?: string[];
  readonly since?: string;
  readonly until?: string;
}

type Narrowing = Record<
  'principalId' | 'sessionId' | 'deviceId' | 'tool' | 'since' | 'until',
  string | undefined
>;

export async function narrowingOf(client: Client, options: NarrowingOptions): Promise<Narrowing> {
  return {
    principalId: options.principal,
    sessionId: options.session,
    deviceId: options.device && (await deviceIdInLog(client, options.device)),
    tool: options.tool?.join(),
    since: await instantIn(options.since, 'start'),
    until: await instantIn(options.until, 'end'),
  };
}
