import { Injectable } from '@nestjs/common';
import { NotFound } from '#libs/contracts';
import { BEGINNING, Streams, eventsOf, type Envelope } from '#libs/eventing';
import { checkedId, devices, senders } from '#libs/identity';
import { actionOf } from './actions';
import { LogSearch } from './log-search';
import { CallIndex, type Involvement } from './ports';

/** Each of these events makes something that can act in its own name. */
const MAKING_ACTORS = [
  'device.registered',
  'principal.key_issued',
  'sender.paired',
  'schedule.created',
];

/** Works out who acted for a device: whoever it let in, and whatever it set up to run later. */
@Injectable()
export class Involvements {
  constructor(
    private readonly streams: Streams,
    private readonly search: LogSearch,
    private readonly calls: CallIndex,
  ) {}

  /** One pass in commit order finds all, because an actor is made before it makes another. */
  async of(id: string, since: Date | undefined): Promise<Involvement> {
    const deviceId = checkedId(id, 'device');
    if (!(await this.streams.load(devices, deviceId)).state) throw new NotFound('device');
    const actorIds = [deviceId];
    const involvement = { deviceId, actorIds, since };
    const filter = { selection: null, types: MAKING_ACTORS, since };
    for await (const event of eventsOf(this.search.after(filter, BEGINNING))) {
      const made = actionOf(event)?.subject;
      if (made && (await this.isMadeWithin(involvement, event))) actorIds.push(made.id);
    }
    return involvement;
  }

  private async isMadeWithin(involvement: Involvement, event: Envelope): Promise<boolean> {
    const { actor, causationId } = event;
    if (actor?.kind === 'agent' && causationId !== null) {
      const search = { callIds: [causationId], involvement };
      return (await this.calls.find(search, { limit: 1, cursor: undefined })).items.length > 0;
    }
    // A pairing is written in its own name, and its data says who issued its code.
    const pairing = senders.events.read(event);
    const makerId = pairing?.type === 'sender.paired' ? pairing.data.issuedBy : actor?.id;
    return involvement.actorIds.some((it) => it === makerId);
  }
}
