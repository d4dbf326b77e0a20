import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { EventStore } from '#libs/event-store';
import type { SelectionView } from '#libs/protocol';
import type { Selection } from '#libs/seals';
import { assertExists } from '../replay';
import { Sealer } from './sealer';

/** For the header of an export of a part of the log. */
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
    await assertExists(
      this.store,
      ...selection.streams,
      ...selection.principals.map((id) => `principal-${id}`),
    );
    return this.sealer.sign(selection);
  }
}
