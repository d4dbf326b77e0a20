import { lend, type Client, type DeviceOptions, type DeviceTool } from '#libs/client';
import { DataFolder, Environment } from '#libs/settings/environment';
import { JournalFolder, journalPath } from './journal-folder';
import { NODE } from './node-platform';

/**
 * Attaches this process as the client's device and lends it these tools, until aborted or revoked.
 * `journal` names a folder that outlasts the process.
 */
export function serveDevice(
  client: Client,
  tools: readonly DeviceTool[],
  options: DeviceOptions & { readonly journal?: string } = {},
): Promise<void> {
  const { journal = journalPath(DataFolder.of(new Environment()), client.token ?? '') } = options;
  return lend(client, tools, options, { platform: NODE, storage: new JournalFolder(journal) });
}
