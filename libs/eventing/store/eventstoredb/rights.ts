import { AccessDeniedError, BACKWARDS, END, jsonEvent } from '@eventstore/db-client';
import { AppendDenied } from './append-call';
import type { Connection } from './connection';
import { Misconfigured } from './diagnosis';

/** No stream is this long. The server checks the right first, and then refuses to store anything. */
const UNREACHED_REVISION = Number.MAX_SAFE_INTEGER;

/**
 * Tries each right that the store needs, and names all that the user lacks. Otherwise the lack of
 * one would show only at the first erasure. It stores nothing.
 */
export async function assertRights(
  connection: Connection,
  prefix: string,
  { user, onlyReads }: { readonly user: string | undefined; readonly onlyReads: boolean },
): Promise<void> {
  const stream = `${prefix}throughline-rights`;
  const write = (name: string, type: string): Promise<unknown> =>
    connection.append(name, [jsonEvent({ type, data: {} })], UNREACHED_REVISION);
  const attempts = {
    'read $all': () =>
      connection.readAll({ direction: BACKWARDS, fromPosition: END, maxCount: 1 }, () => false),
    'read streams ($r)': () => connection.last(stream),
    ...(!onlyReads && {
      'write streams ($w)': () => write(stream, 'throughline.right_tried'),
      'read stream metadata ($mr)': () => connection.last(`$$${stream}`),
      'write stream metadata ($mw)': () => write(`$$${stream}`, '$metadata'),
    }),
  };
  const missing: string[] = [];
  for (const [right, attempt] of Object.entries(attempts)) {
    await attempt().catch((error: unknown) => {
      if (!(error instanceof AccessDeniedError || error instanceof AppendDenied)) throw error;
      missing.push(right);
    });
  }
  if (missing.length === 0) return;
  const rights = new Intl.ListFormat('en', { type: 'disjunction' }).format(missing);
  throw user === undefined
    ? new Misconfigured(
        `The URL names no user, and without one the server does not let Throughline ${rights}.`,
        'Write it as esdb://user:password@host:port.',
      )
    : new Misconfigured(
        `The user ${user} may not ${rights}.`,
        'Grant that in the access control lists, as docs/guides/event-stores.md shows.',
      );
}
