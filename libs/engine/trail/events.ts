import type {
  Authorization,
  CancelReason,
  Compaction,
  Credential,
  Mode,
  Origin,
  Resolution,
  RunEvent,
  SessionEvent,
} from '#libs/contracts';
import type { Delegation } from './delegation';

/** A trail holds these events exactly as a session does. */
const COMMON_TYPES = [
  'message.added',
  'run.briefed',
  'run.reasoned',
  'run.text_kept',
  'run.suspended',
  'run.resumed',
  'run.completed',
  'run.failed',
  'tool.proposed',
  'tool.judged',
  'tool.settled',
  'approval.requested',
  'approval.voided',
] as const;

type CommonEvent = Extract<RunEvent, { type: (typeof COMMON_TYPES)[number] }>;
type ByPerson = Extract<Resolution, { by: Credential }>;

/** These events are the trail's own, or lack what only the core knows. */
interface Data {
  /** A run begins with this event, and repeats it whenever it goes on under a newer delegation. */
  'delegation.held': { delegation: Delegation };
  'run.queued': { mode: Mode; engine: 'direct' | 'model' };
  /** On a device, a node is a process. */
  'run.started': { nodeId: string };
  'run.claimed': { nodeId: string };
  'run.cancelled': { reason: CancelReason | 'abandoned' | 'handed_over' };
  'session.compacted': Compaction;
  'tool.authorized': Omit<Authorization, 'grants'> & { callId: string };
  'tool.dispatched': {
    callId: string;
    device: { id: string; deadline: string };
    repeatable: boolean;
  };
  'approval.resolved': { approvalId: string; callId: string } & (
    Exclude<Resolution, ByPerson> | (Omit<ByPerson, 'by'> & { by: Origin })
  );
  /** From here on, only the core can approve the call. */
  'call.handed_over': { callId: string };
  'call.submitted': { callId: string; coreRunId: string | null; refusal: string | null };
}

export type TrailEvent =
  | CommonEvent
  | { [Type in keyof Data]: { type: Type; data: { runId: string } & Data[Type] } }[keyof Data];

export function toTrail(events: readonly SessionEvent[]): TrailEvent[] {
  return events.flatMap((event): TrailEvent | [] => {
    if (isCommon(event)) return event;
    const { type, data } = event;
    switch (type) {
      case 'session.tainted':
        // A trail shows taint by the label of the content itself.
        return [];
      case 'run.cancelled':
        return { type, data };
      case 'tool.authorized': {
        const { grants: _, ...rest } = data;
        return { type, data: rest };
      }
      case 'approval.resolved':
        return {
          type,
          data: data.by ? { ...data, by: { kind: data.by.kind, id: data.by.id } } : data,
        };
      case 'tool.dispatched':
        if (!data.device) break;
        return {
          type,
          data: { ...data, device: { id: data.device.id, deadline: data.device.deadline } },
        };
      default:
    }
    throw new Error(`A trail cannot hold this ${type}.`);
  });
}

/** Reads a trail's event as the engine's fold takes it. A device has no epochs, so each is 0. */
export function fromTrail(event: TrailEvent, device: Credential): SessionEvent | undefined {
  if (isCommon(event)) return event;
  const { type, data } = event;
  switch (type) {
    case 'run.started':
    case 'run.claimed':
      return { type, data: { ...data, epoch: 0 } };
    case 'run.cancelled':
      return { type, data: { ...data, reason: 'requested' } };
    case 'approval.resolved':
      return { type, data: data.by ? { ...data, by: device } : data };
    case 'tool.dispatched': {
      const { id, deadline } = data.device;
      return { type, data: { ...data, device: { id, deadline, linkEpoch: 0 } } };
    }
    default:
      return undefined;
  }
}

function isCommon(event: SessionEvent | TrailEvent): event is CommonEvent {
  return COMMON_TYPES.some((type) => type === event.type);
}
