import { Table, insert, remove, type Projection } from '#libs/eventing';
import { ledgerIdOf, ledgers } from '#libs/sessions';

/** A model request has a row while it is under way, so that timers find those of lost nodes. */
interface RequestRow {
  id: string;
  ledgerId: string;
  nodeId: string;
}

export const requestsTable = new Table<RequestRow>('requests', {
  id: 'text',
  ledgerId: 'text',
  nodeId: 'text',
});

export const requestsProjection: Projection<RequestRow> = {
  table: requestsTable,
  version: 1,
  changeFor(envelope) {
    const event = ledgers.events.read(envelope);
    const id = event?.data.requestId;
    if (!event || id === undefined) return undefined;
    return event.type === 'usage.begun'
      ? insert<RequestRow>({ id, ledgerId: ledgerIdOf(event.data), nodeId: event.data.nodeId })
      : remove<RequestRow>(id);
  },
};
