import { z } from 'zod';
import { APPROVAL_STATUSES, OUTCOMES, json } from '#libs/contracts';
import { isEntry } from '#libs/engine';
import type { Envelope } from '#libs/eventing';
import { trails } from '#libs/features/delegation';

const localId = z.string().regex(/^[\w-]{1,64}$/);
const call = { runId: localId, callId: localId };

/** A device can upload anything, so only what has one of these forms is indexed. */
const OfflineEvent = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('tool.proposed'),
    data: z.object({ ...call, tool: z.string(), arguments: json.default(null) }),
  }),
  z.object({ type: z.literal('approval.requested'), data: z.object(call) }),
  z.object({
    type: z.literal('approval.resolved'),
    data: z.object({ ...call, status: z.enum(APPROVAL_STATUSES) }),
  }),
  z.object({
    type: z.literal('tool.settled'),
    data: z.object({ ...call, outcome: z.enum(OUTCOMES) }),
  }),
]);

export type OfflineEvent = z.infer<typeof OfflineEvent> & {
  readonly deviceId: string;
  /** This is the time by the device's clock. */
  readonly at: string;
};

/** Returns the events of calls in an entry of a device's trail. */
export function offlineEventsIn(envelope: Envelope): OfflineEvent[] {
  const received = trails.events.read(envelope);
  if (received?.type !== 'trail.entry_received') return [];
  const { deviceId } = received.data;
  const entry: unknown = received.data.entry;
  if (!isEntry(entry)) return [];
  const at = new Date(entry.at).toISOString();
  return entry.events.flatMap((it) => {
    const event = OfflineEvent.safeParse(it).data;
    return event ? { deviceId, at, ...event } : [];
  });
}

export interface CallKey {
  readonly runId: string;
  readonly callId: string;
}

/** A device chooses its own ids, so each is prefixed with its upload, and a call's with its run. */
export function offlineKeyOf({ stream }: Envelope, { runId, callId }: CallKey): CallKey {
  return { runId: `${stream}.${runId}`, callId: `${stream}.${runId}.${callId}` };
}

/** Removes the prefix that `offlineKeyOf` adds. No id of the core holds a dot. */
export function ownIdIn(key: string): string {
  return key.slice(key.lastIndexOf('.') + 1);
}
