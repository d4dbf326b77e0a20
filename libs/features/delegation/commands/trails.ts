import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { Conflict, RateLimited, type TrailReceipt } from '#libs/contracts';
import { jsonIn } from '#libs/contracts/seals';
import { Examiner, MAX_ENTRY_DEPTH, type Tip } from '#libs/engine';
import { Eraser, RateCounters, Streams } from '#libs/eventing';
import { SigningKeys } from '#libs/features/ports';
import {
  authorOf,
  checkedId,
  derivedId,
  deviceOf,
  devices,
  originOf,
  type Caller,
  type Device,
  type DeviceEvent,
  type Examination,
} from '#libs/identity';
import { recordErasure } from '../decisions';
import { loadOwnDevice } from '../own-device';
import { deleteTrail, receiveEntries, trailOf, trails, type TrailStreamEvent } from '../trail';

const DAY_SECONDS = 24 * 60 * 60;
const PARTS_A_DAY_ONCE_REVOKED = 30;

export interface TrailPart {
  /** The device's name for the whole trail, such as its digest. */
  readonly name: string;
  readonly total: number;
  /** This many entries come before these. */
  readonly from: number;
  readonly entries: readonly string[];
}

/** Stores the entries, examines a complete trail, and records the result on the device. Each step can be repeated. */
export class ReceiveTrail extends Command<TrailReceipt> {
  constructor(
    readonly caller: Caller,
    readonly part: TrailPart,
  ) {
    super();
  }
}

@CommandHandler(ReceiveTrail)
export class ReceiveTrailHandler implements ICommandHandler<ReceiveTrail> {
  constructor(
    private readonly streams: Streams,
    private readonly keys: SigningKeys,
    private readonly counters: RateCounters,
  ) {}

  async execute({ caller, part }: ReceiveTrail): Promise<TrailReceipt> {
    const { name, total, from, entries } = part;
    const device = await this.admit(caller);
    const [id, author] = [derivedId('trail', device.id, name), authorOf(caller)];
    const parsed = entries.map((text) => jsonIn(text, MAX_ENTRY_DEPTH) ?? text);
    await this.streams.decide(trails, id, author, (trail) =>
      receiveEntries(trail, device.id, from, parsed),
    );
    const { state } = await this.streams.decide(trails, id, author, {
      gather: (trail) =>
        trail && trail.received >= total && !trail.examination
          ? this.examine(id, device)
          : undefined,
      decide: (_, data): TrailStreamEvent[] => (data ? [{ type: 'trail.examined', data }] : []),
    });
    const { received = 0, examination } = state ?? {};
    if (!examination) return { received, report: null };

    await this.streams.decide(devices, device.id, author, (current): DeviceEvent[] =>
      current?.offline.recentTrails.includes(id)
        ? []
        : [{ type: 'device.trail_reconciled', data: examination }],
    );
    const { deviceId: _deviceId, tip: _tip, ...report } = examination;
    return { received, report };
  }

  private async admit(caller: Caller): Promise<Device> {
    const device = await loadOwnDevice(this.streams, caller);
    if (!device.offline.issued)
      throw new Conflict('delegation_not_enabled', 'This device has never held a delegation.');
    if (!caller.revoked) return device;
    const { count, secondsLeft } = await this.counters.increment(`trail:${device.id}`, DAY_SECONDS);
    if (count <= PARTS_A_DAY_ONCE_REVOKED) return device;
    throw new RateLimited(
      `A revoked device may send ${PARTS_A_DAY_ONCE_REVOKED} parts of its trail a day.`,
      secondsLeft,
    );
  }

  private async examine(trailId: string, { id: deviceId, offline }: Device): Promise<Examination> {
    const examiner = new Examiner({ deviceId, ...offline, coreKeys: await this.keys.publicKeys() });
    for await (const { type, data } of this.streams.read(trails, trailId))
      if (type === 'trail.entry_received') examiner.take(data.entry);
    const { entries, findings, findingCount, tip } = examiner;
    return { deviceId, trailId, entries, findings, findingCount, tip };
  }
}

/** The result of the trail's examination stays in the device's stream, where the device learns of the erasure. */
export class EraseTrail extends Command<void> {
  constructor(
    readonly caller: Caller,
    readonly trailId: string,
  ) {
    super();
  }
}

@CommandHandler(EraseTrail)
export class EraseTrailHandler implements ICommandHandler<EraseTrail> {
  constructor(
    private readonly eraser: Eraser,
    private readonly streams: Streams,
  ) {}

  /** The device is told first, so that no crash leaves it with the only copy. */
  async execute({ caller, trailId }: EraseTrail): Promise<void> {
    const [{ credential }, author] = [caller, authorOf(caller)];
    const { state } = await this.streams.load(trails, checkedId(trailId, 'trail'));
    const { deviceId, examination } = trailOf(credential.principalId, state);
    this.eraser.assertAllowed(trails);
    const tip = examination?.tip ?? (await this.recordedTip(deviceId, trailId));
    if (tip)
      await this.streams.decide(devices, deviceId, author, (device) =>
        recordErasure(deviceOf(credential.principalId, device), trailId, tip),
      );
    await this.eraser.erase(trails, trailId, author, (trail) =>
      deleteTrail(trail, credential.principalId, originOf(credential)),
    );
  }

  /** Once a trail is erased, only the device's stream still knows its last entry. */
  private async recordedTip(deviceId: string, trailId: string): Promise<Tip | null> {
    for await (const { type, data } of this.streams.read(devices, deviceId))
      if (type === 'device.trail_reconciled' && data.trailId === trailId) return data.tip;
    return null;
  }
}
