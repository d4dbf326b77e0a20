import {
  Command,
  CommandHandler,
  Query,
  QueryHandler,
  type ICommandHandler,
  type IQueryHandler,
} from '@nestjs/cqrs';
import type { SealStatus, SelectionView } from '#libs/contracts';
import type { Selection } from '#libs/contracts/seals';
import { EventStore } from '#libs/eventing';
import { assertExists } from './queries/replay';
import { Sealer } from './sealer';

export class SealLog extends Command<void> {}

@CommandHandler(SealLog)
export class SealLogHandler implements ICommandHandler<SealLog> {
  constructor(private readonly sealer: Sealer) {}

  execute(): Promise<void> {
    return this.sealer.seal();
  }
}

export class RotateSealKey extends Command<void> {}

@CommandHandler(RotateSealKey)
export class RotateSealKeyHandler implements ICommandHandler<RotateSealKey> {
  constructor(private readonly sealer: Sealer) {}

  execute(): Promise<void> {
    return this.sealer.rotate();
  }
}

export class GetSealStatus extends Query<SealStatus> {}

@QueryHandler(GetSealStatus)
export class GetSealStatusHandler implements IQueryHandler<GetSealStatus> {
  constructor(private readonly sealer: Sealer) {}

  execute(): Promise<SealStatus> {
    return this.sealer.status();
  }
}

/** Signs the selection that stands in the header of a partial export. */
export class SignSelection extends Query<SelectionView> {
  constructor(readonly selection: Selection) {
    super();
  }
}

@QueryHandler(SignSelection)
export class SignSelectionHandler implements IQueryHandler<SignSelection> {
  constructor(
    private readonly store: EventStore,
    private readonly sealer: Sealer,
  ) {}

  async execute({ selection }: SignSelection): Promise<SelectionView> {
    const principalStreams = selection.principals.map((id) => `principal-${id}`);
    await assertExists(this.store, ...selection.streams, ...principalStreams);
    return this.sealer.sign(selection);
  }
}
