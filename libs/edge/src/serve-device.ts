import { lend, type Client, type DeviceOptions, type DeviceTool } from '#libs/client';
import { digestOf } from '#libs/json';
import { DataFolder, Environment } from '#libs/settings';
import { FolderShelf } from './folder-shelf';
import { NODE } from './node-platform';

/** Attaches this process as the client's device and lends it these tools, until aborted or revoked. */
export function serveDevice(
  client: Client,
  tools: readonly DeviceTool[],
  options: DeviceOptions & {
    /** A folder that outlasts the process. */ readonly journal?: string;
  } = {},
): Promise<void> {
  const { journal = journalPath(DataFolder.of(new Environment()), client.token ?? '') } = options;
  return lend(client, tools, options, { platform: NODE, shelf: new FolderShelf(journal) });
}

export function journalPath(folder: DataFolder, token: string): string {
  return folder.pathOf(`journal/${digestOf(token).slice(0, 16)}`);
}
