import type { ToolOffer } from '#libs/contracts';
import { Table, insert, update, type Projection } from '#libs/eventing';
import { devices } from '#libs/identity';

interface PresenceRow {
  id: string;
  online: boolean;
  onlineSince: string | null;
  /** This is when the latest link began or ended. */
  lastSeenAt: string | null;
  linkId: string | null;
  nodeId: string | null;
  /** The tools outlast their link, since a session may wait for a sleeping device. */
  tools: readonly ToolOffer[];
}

export const presenceTable = new Table<PresenceRow>(
  'presence',
  {
    id: 'text',
    online: 'boolean',
    onlineSince: 'text',
    lastSeenAt: 'text',
    linkId: 'text',
    nodeId: 'text',
    tools: 'json',
  },
  ['(node_id) where online'],
);

const OFFLINE = { online: false, onlineSince: null, linkId: null, nodeId: null };

export const presenceProjection: Projection<PresenceRow> = {
  table: presenceTable,
  version: 1,
  changeFor(envelope) {
    const event = devices.events.read(envelope);
    if (!event) return undefined;
    const { type, data, at } = event;
    const id = data.deviceId;
    switch (type) {
      case 'device.registered':
        return insert<PresenceRow>({ id, ...OFFLINE, lastSeenAt: null, tools: [] });
      case 'device.attached': {
        const { linkId, nodeId, tools } = data;
        const online = { online: true, onlineSince: at, lastSeenAt: at, linkId, nodeId };
        return update<PresenceRow>(id, (row) => ({ ...online, tools: tools ?? row.tools }));
      }
      case 'device.detached':
        return update<PresenceRow>(id, { ...OFFLINE, lastSeenAt: at });
      case 'device.revoked':
        return update<PresenceRow>(id, (row) => ({
          ...OFFLINE,
          lastSeenAt: row.online ? at : row.lastSeenAt,
          tools: [],
        }));
      default:
        return undefined;
    }
  },
};
