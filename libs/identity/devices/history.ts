import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { DeviceChange } from '#libs/contracts';
import {
  EventStore,
  Pager,
  Streams,
  collect,
  nextRevision,
  type Envelope,
  type Listing,
  type PageRequest,
} from '#libs/eventing';
import { checkedId } from '../principals/ids';
import { deviceOf, devices } from './device';

/** Lists a device's events, newest first, without their hashes and push targets. */
export class ListDeviceHistory extends Query<Listing<DeviceChange>> {
  constructor(
    readonly principalId: string,
    readonly deviceId: string,
    readonly page: PageRequest,
  ) {
    super();
  }
}

@QueryHandler(ListDeviceHistory)
export class ListDeviceHistoryHandler implements IQueryHandler<ListDeviceHistory> {
  constructor(
    private readonly streams: Streams,
    private readonly store: EventStore,
  ) {}

  async execute(query: ListDeviceHistory): Promise<Listing<DeviceChange>> {
    const { principalId, deviceId, page } = query;
    const loaded = await this.streams.load(devices, checkedId(deviceId, 'device'));
    deviceOf(principalId, loaded.state);
    const pager = new Pager(this.store.id, `history of ${deviceId}`, page);
    const end = pager.after === undefined ? nextRevision(loaded) : Number(pager.after);
    const from = Math.max(0, end - pager.limit - 1);
    const events = await collect(this.store.read(loaded.stream, from, end - from));
    return pager.take(events.reverse(), ({ revision }) => revision, changeOf);
  }
}

function changeOf(envelope: Envelope): DeviceChange {
  const { revision, type, at, actor: by } = envelope;
  const event = devices.events.read(envelope);
  if (event?.type === 'device.trail_reconciled') {
    const { deviceId: _deviceId, tip: _tip, ...trail } = event.data;
    return { revision, type, at, by, trail };
  }
  const scopes = event && 'scopes' in event.data ? event.data.scopes : undefined;
  const reason = event && 'reason' in event.data ? event.data.reason : undefined;
  return { revision, type, at, by, scopes, reason };
}
