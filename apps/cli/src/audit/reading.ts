import { once } from 'node:events';
import type { Client } from '#libs/client';
import { connect } from '../connection';
import { deviceIdInLog } from '../devices';
import { sheetOf, type JsonOption, type Output, type SheetRow } from '../output';
import { interruption } from '../signals';
import { printable } from '../terminal';
import { instantIn } from './instants';

interface ReplayOptions extends JsonOption {
  readonly principal?: string;
  readonly device?: string;
  readonly session?: string;
  readonly type?: string[];
  readonly since?: string;
  readonly until?: string;
  readonly follow?: boolean;
}

interface StateOptions {
  readonly device?: string;
  readonly session?: string;
  readonly at?: string;
  readonly revision?: number;
}

export async function replay(streams: string[], options: ReplayOptions): Promise<void> {
  const client = await connect();
  const events = client.readLog({
    streams: streams.join() || undefined,
    principalId: options.principal,
    sessionId: options.session,
    deviceId: options.device && (await deviceIdInLog(client, options.device)),
    type: options.type?.join(),
    since: await instantIn(options.since, 'start'),
    until: await instantIn(options.until, 'end'),
    follow: options.follow,
    signal: options.follow ? interruption().signal : undefined,
  });
  // The timeline loads the engine, so it is imported only when needed.
  const format = options.json ? JSON.stringify : (await import('./timeline.js')).lineOf;
  const { stdout } = process;
  for await (const event of events) {
    const line = `${printable(format(event))}\n`;
    // A reader that has gone away, as after `| head`, ends the replay.
    if (!stdout.write(line) && !(await once(stdout, 'drain').catch(() => false))) return;
  }
}

export async function state(client: Client, options: StateOptions): Promise<Output> {
  const { session, device } = options;
  const query = { at: await instantIn(options.at, 'end'), revision: options.revision };
  const id = session ?? (device && (await deviceIdInLog(client, device)));
  if (!id) throw new Error('Give either --session or --device.');
  const past = session
    ? await client.request('get', '/v1/audit/sessions/{id}', { id, query })
    : await client.request('get', '/v1/audit/devices/{id}', { id, query });
  const { revision, at, ...fields } = past;
  const text = sheetOf([
    ['as of', query.at],
    ['last event', `revision ${revision}, at ${at}`],
    ...Object.entries(fields).map(([field, value]): SheetRow => [field, textOf(value)]),
  ]);
  return { json: past, text };
}

function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.join(', ') || 'none';
  return typeof value === 'string' ? value : value === null ? 'none' : JSON.stringify(value);
}
