import {
  useQueryClient,
  type InfiniteData,
  type Query,
  type QueryClient,
} from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import type { Change, Schemas } from 'throughline/client';
import type { LinkUpdate } from '../../workers/messages';
import { ANY, CHANGE_KINDS } from '../parts/queries';
import { onVisibilityChange } from '../parts/store';
import { joinLinkWorker } from '../workers';
import { useAccount } from './account';
import { dropToken } from './token';

type Approval = Schemas['Approval'];

const BATCH_MS = 60;
const LIVE_KINDS: readonly unknown[] = ['me', 'agents', ...Object.values(CHANGE_KINDS)];

/**
 * Keeps the browser attached and its queries fresh, and returns whether it is connected. A query is
 * refreshed if its key starts with the kind of a change, followed by the changed id or by `ANY`.
 */
export function useLive(): boolean {
  const { client, deviceId } = useAccount();
  const queries = useQueryClient();
  const [isConnected, setConnected] = useState(true);

  useEffect(() => {
    const { url, token = '' } = client;
    const channel = new BroadcastChannel(`throughline ${deviceId}`);
    const worker = joinLinkWorker({ url, token, channel: channel.name });
    const refresher = new Refresher(queries);
    channel.onmessage = ({ data: update }: MessageEvent<LinkUpdate>) => {
      if (update.is === 'revoked') dropToken(token, 'revoked');
      else if (update.is === 'changed')
        refresher.add((query) => isAffected(query, update.change, deviceId));
      else setConnected(update.is === 'connected');
      if (update.is === 'connected') refresher.add(mayHaveMissedChanges);
    };
    // We refresh at once, because a stream that died during sleep takes a while to time out.
    const wake = (): void => {
      if (document.hidden) return;
      worker.connect();
      refresher.add(mayHaveMissedChanges);
    };
    worker.connect();
    const stopWatching = onVisibilityChange(wake);
    return () => {
      stopWatching();
      channel.close();
      worker.leave();
    };
  }, [client, deviceId, queries]);
  return isConnected;
}

function mayHaveMissedChanges({ queryKey, state }: Query): boolean {
  return LIVE_KINDS.includes(queryKey[0]) || state.status === 'error';
}

function isAffected(query: Query, change: Change, deviceId: string): boolean {
  const [kind, id] = query.queryKey;
  if (kind === 'me') return change.id === deviceId;
  // A session's details name the devices that have new tools for it.
  if (kind === 'session' && change.kind === 'device') return id !== ANY;
  // An approval says whether its device is asleep.
  if (kind === 'approval' && change.kind === 'device') return true;
  // Deleting a session erases its approvals, but only the session's change is announced.
  if (kind === 'approval' && change.kind === 'session')
    return approvalsIn(query).some((it) => it.sessionId === change.id && it.status !== 'pending');
  return kind === change.kind && (id === ANY || id === change.id);
}

function approvalsIn({ state }: Query): Approval[] {
  const data = (state.data ?? []) as Approval | Approval[] | InfiniteData<{ items: Approval[] }>;
  return 'pages' in data ? data.pages.flatMap(({ items }) => items) : [data].flat();
}

/**
 * Refetches a query only after its current read ends, because that read may predate the change.
 * A busy session therefore costs one read at a time.
 */
class Refresher {
  private readonly due = new Set<Query>();

  constructor(private readonly queries: QueryClient) {}

  add(predicate: (query: Query) => boolean): void {
    for (const query of this.queries.getQueryCache().findAll({ predicate }))
      if (!this.due.has(query)) void this.refresh(query);
  }

  private async refresh(query: Query): Promise<void> {
    this.due.add(query);
    await Promise.allSettled([
      query.promise,
      new Promise((resolve) => setTimeout(resolve, BATCH_MS)),
    ]);
    this.due.delete(query);
    await this.queries.invalidateQueries({ queryKey: query.queryKey, exact: true });
  }
}
