import type { Change, Scope } from '#libs/contracts';
import type { Envelope } from '#libs/eventing';
import { artifacts } from '#libs/features/artifacts';
import { memories } from '#libs/features/memory';
import { schedules } from '#libs/features/schedules';
import { devices, senders, type Grant } from '#libs/identity';
import { sessionEvents, sessionIdOf } from '#libs/sessions';

const SCOPE_TO_SEE: Record<Change['kind'], Scope> = {
  session: 'session.read',
  approval: 'approval.read',
  device: 'session.read',
  memory: 'session.read',
  artifact: 'artifact.read',
  schedule: 'session.read',
};

/** Lists the resources that an event changes, and the `indirect` ones, as far as the viewer's scopes allow. */
export function changesIn(
  envelope: Envelope,
  { credential, scopes }: Grant,
  indirect: readonly Change[],
): Change[] {
  if (envelope.type === 'principal.scopes_changed' && credential.kind === 'device')
    return [{ kind: 'device', id: credential.id }];
  const changes = [...indirect];
  const add = (kind: Change['kind'], id: string | null | undefined): void => {
    if (id) changes.push({ kind, id });
  };
  const event = sessionEvents.read(envelope);
  add('session', event && sessionIdOf(event));
  if (event?.type.startsWith('approval.') && 'approvalId' in event.data)
    add('approval', event.data.approvalId);
  add('memory', memories.events.read(envelope)?.data.memoryId);
  add('artifact', artifacts.events.read(envelope)?.data.artifactId);
  add('schedule', schedules.events.read(envelope)?.data.scheduleId);
  const onDevice = devices.events.read(envelope) ?? senders.events.read(envelope);
  add('device', onDevice?.data.deviceId);
  // A device hears of its own scopes, even if it has just lost the one to see devices.
  if (onDevice?.type === 'device.scopes_changed' && onDevice.data.deviceId === credential.id)
    return changes;
  return changes.filter(({ kind }) => scopes.includes(SCOPE_TO_SEE[kind]));
}
