import { once } from 'node:events';
import type { Client } from '#libs/client';
import { abortScope } from '#libs/platform/concurrency';
import { connect } from '../connection';
import { deviceIdInLog } from '../devices';
import { sheetOf, type JsonOption, type Output, type SheetRow } from '../output';
import { interruption } from '../signals';
import { printable, remark } from '../terminal';
import { instantIn } from './instants';
import { Names, actorIdsOf } from './names';
import { narrowingOf, type NarrowingOptions } from './narrowing';

const NO_MATCH = 'No event matches.';
const TYPE_HINT =
  "A type is a whole name such as approval.resolved, or a prefix such as 'approval.*'.";

interface ReplayOptions extends JsonOption, NarrowingOptions {
  readonly actor?: string;
  readonly type?: string[];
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
  const { signal, end } = abortScope(options.follow ? interruption().signal : undefined);
  const events = client.readLog({
    ...(await narrowingOf(client, options)),
    streams: streams.join() || undefined,
    actorId: options.actor && (await actorIdsOf(client, options.actor)),
    type: options.type?.join(),
    follow: options.follow,
    signal,
  });
  // The timeline loads the engine, so it is imported only when needed.
  const items = options.json
    ? events
    : (await import('./timeline.js')).timelineOf(events, new Names(client));
  const { stdout } = process;
  let isEmpty = true;
  for await (const item of items) {
    isEmpty = false;
    const line = `${printable(typeof item === 'string' ? item : JSON.stringify(item))}\n`;
    // A reader that has gone away, as after `| head`, ends the replay.
    if (!stdout.write(line) && !(await once(stdout, 'drain').catch(() => false))) break;
  }
  end();
  if (isEmpty && !options.follow) remark(options.type ? `${NO_MATCH} ${TYPE_HINT}` : NO_MATCH);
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
  const names = await new Names(client).learn(Object.values(fields));
  const text = sheetOf([
    ['as of', query.at],
    ['last event', `revision ${revision}, at ${at}`],
    ...Object.entries(fields).map(([field, value]): SheetRow => [
      field,
      names.beside(textOf(value)),
    ]),
  ]);
  return { json: past, text };
}

function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.join(', ') || 'none';
  return typeof value === 'string' ? value : value === null ? 'none' : JSON.stringify(value);
}
