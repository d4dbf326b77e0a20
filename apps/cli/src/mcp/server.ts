import { once } from 'node:events';
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { atMost } from '#libs/platform/concurrency';
import { Connection } from '../connection';
import { mayEnrollAgain } from '../device/own-token';
import { exitWithin, interruption } from '../signals';
import { complain } from '../terminal';
import type { GatewayOptions } from './options';
import { Requests } from './requests';
import { addPermissionPrompt, addTools } from './tools';

const DRAIN_MS = 1500;

/** Serves one host until it closes standard input. Standard output carries the protocol, and nothing else. */
export async function serveGateway(options: GatewayOptions, version: string): Promise<void> {
  const connection = new Connection();
  const enrollAgain = options.enrollAgain && (await mayEnrollAgain(connection.folder, 'mcp'));
  const requests = new Requests(connection, { ...options, enrollAgain });
  let isClosing = false;
  const ending = Promise.race([once(process.stdin, 'end'), interruption().interrupted]);
  process.stdin.once('end', () => (isClosing = true));
  const serving = serveStdio(
    () => {
      const server = new McpServer({ name: 'throughline', version });
      addTools(server, requests, () => isClosing);
      if (options.permissionPrompt) addPermissionPrompt(server, requests);
      return server;
    },
    { onerror: complain },
  );
  if (options.route !== 'local') requests.core.client().catch(complain);

  await ending;
  isClosing = true;
  await serving.close();
  await atMost(DRAIN_MS, requests.local.close());
  exitWithin(DRAIN_MS);
}
