import { randomBytes } from 'node:crypto';
import {
  Command,
  CommandHandler,
  Query,
  QueryHandler,
  type ICommandHandler,
  type IQueryHandler,
} from '@nestjs/cqrs';
import { Transports, targets, type Target } from '#libs/adapters/push';
import { Invalid, type NoticeKind, type PushTransport, type PushView } from '#libs/contracts';
import { Streams } from '#libs/eventing';
import { Issuers, removePush, setMutes, setPush, type Caller, type Grant } from '#libs/identity';
import { DeploymentKey, checkWritten } from '#libs/settings';
import { changeManaged, loadManaged, purposeFor, pushViewOf } from './recipients';

export class GetPush extends Query<PushView> {
  constructor(
    readonly caller: Grant,
    readonly deviceId: string,
  ) {
    super();
  }
}

@QueryHandler(GetPush)
export class GetPushHandler implements IQueryHandler<GetPush> {
  constructor(
    private readonly streams: Streams,
    private readonly issuers: Issuers,
  ) {}

  async execute({ caller, deviceId }: GetPush): Promise<PushView> {
    const device = await loadManaged(this.streams, caller, deviceId);
    return pushViewOf(await this.issuers.withoutRevoked(device));
  }
}

/** The request's other fields depend on the transport. */
interface PushRequest {
  readonly transport: PushTransport;
  readonly secret?: string;
}

export class SetPush extends Command<PushView> {
  constructor(
    readonly caller: Caller,
    readonly deviceId: string,
    readonly request: PushRequest,
  ) {
    super();
  }
}

@CommandHandler(SetPush)
export class SetPushHandler implements ICommandHandler<SetPush> {
  constructor(
    private readonly streams: Streams,
    private readonly transports: Transports,
    private readonly key: DeploymentKey,
  ) {}

  async execute({ caller, deviceId, request }: SetPush): Promise<PushView> {
    // Ownership is checked first, so that nobody can cause a DNS lookup for a device that is not theirs.
    await loadManaged(this.streams, caller, deviceId);
    const { transport, secret: given } = request;
    const secret =
      transport === 'webhook' && given === undefined
        ? `whsec_${randomBytes(32).toString('base64')}`
        : undefined;
    const target = targetIn({ ...request, secret: given ?? secret });
    const problem = await this.transports.problemWith(transport, target);
    if (problem) throw new Invalid(problem);

    const encryptedTarget = this.key.encrypt(purposeFor(deviceId), JSON.stringify(target));
    const view = await changeManaged(this.streams, caller, deviceId, (device) =>
      setPush(device, { transport, encryptedTarget }),
    );
    return { ...view, secret };
  }
}

function targetIn({ transport, ...fields }: PushRequest): Target {
  const given = Object.entries<unknown>(fields).filter(([, value]) => value !== undefined);
  const checked = checkWritten<Target>(targets[transport], Object.fromEntries(given));
  if ('value' in checked) return checked.value;
  throw new Invalid(
    `For ${transport}, ${checked.mistake.message.replace('known setting', 'known field')}`,
  );
}

export class RemovePush extends Command<PushView> {
  constructor(
    readonly caller: Caller,
    readonly deviceId: string,
  ) {
    super();
  }
}

@CommandHandler(RemovePush)
export class RemovePushHandler implements ICommandHandler<RemovePush> {
  constructor(private readonly streams: Streams) {}

  execute({ caller, deviceId }: RemovePush): Promise<PushView> {
    return changeManaged(this.streams, caller, deviceId, removePush);
  }
}

export class SetMutes extends Command<PushView> {
  constructor(
    readonly caller: Caller,
    readonly deviceId: string,
    readonly kinds: readonly NoticeKind[],
  ) {
    super();
  }
}

@CommandHandler(SetMutes)
export class SetMutesHandler implements ICommandHandler<SetMutes> {
  constructor(private readonly streams: Streams) {}

  execute({ caller, deviceId, kinds }: SetMutes): Promise<PushView> {
    return changeManaged(this.streams, caller, deviceId, (device) => setMutes(device, kinds));
  }
}
