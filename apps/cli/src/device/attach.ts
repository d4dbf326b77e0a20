import {
  Client,
  Daemon,
  Journal,
  Rejected,
  isTransient,
  type LocalTool,
  type Schemas,
} from '#libs/client';
import { ARTIFACT_SCOPES, DEVICE_TOOL_SCOPES } from '#libs/contracts';
import { JournalFolder, DeviceHome, OfflineSync, NODE, journalPath } from '#libs/device';
import { pause, abortScope } from '#libs/platform/concurrency';
import { messageOf } from '#libs/platform/logging';
import { Connection, isUnauthorized, probe } from '../connection';
import { exitWithin, interruption } from '../signals';
import { oneLine, remark, say } from '../terminal';
import { lendingOf, toolboxFor, type LendingOptions } from './lending';
import { knownToken, mayEnrollAgain, ownToken } from './own-token';

/** This exit code tells a service manager that a restart is of no use. */
const STOPPED_FOR_GOOD = 78;

interface DeviceOptions extends LendingOptions {
  readonly name: string;
  readonly enrollAgain?: boolean;
}

export async function attach(options: DeviceOptions): Promise<void> {
  if (options.shellEnv && !options.shell) throw new Error('--shell-env needs --shell.');
  const connection = new Connection();
  const { folder } = connection;
  const { signal, interrupted } = interruption();
  const lending = lendingOf(options, connection);
  const asDevice = (): Client => new Client(client.url, token);
  const { toolbox, shared } = await toolboxFor(lending, folder, report, asDevice);
  if (shared) say(`Sharing ${shared}`);
  else if (!options.shell && options.mcpConfig === undefined)
    say('Lending no tools. --share, --mcp-config and --shell add some.');

  const client = await connection.client();
  const { url, token: given = '' } = client;
  // This is stored first, so that a restart with fewer tools takes effect even offline.
  const known = await knownToken(folder, given, options.name);
  if (known) await DeviceHome.of(folder, known).lend(lending);
  const offlineSyncFor = (token: string): OfflineSync => {
    const core = new Client(url, token, { retryForMs: 0 });
    return new OfflineSync(DeviceHome.of(folder, token), core, lending, report);
  };
  const me = await whoAmI(client, signal).catch(async (error: unknown) => {
    if (isUnauthorized(error)) await offlineSyncFor(given).leave();
    throw error;
  });
  if (!me) return;

  const again = options.enrollAgain && (await mayEnrollAgain(folder, `device ${options.name}`));
  if (again && known && !me.deviceId) await offlineSyncFor(known).leave();
  const token = await ownToken(folder, client, me, {
    name: options.name,
    // The device gets only the scopes that lending tools needs, so it can never approve.
    scopes: [...Object.values(DEVICE_TOOL_SCOPES), ...(shared ? ARTIFACT_SCOPES : [])],
    again,
    onEnrolled: (slug) => {
      say(`Enrolled this machine as ${slug}. Its tools are named device.${slug}.*`);
    },
  });

  const offlineSync = offlineSyncFor(token);
  const daemon = new Daemon({
    url,
    token,
    toolbox,
    platform: NODE,
    journal: new Journal(new JournalFolder(journalPath(folder, token))),
    report,
    onLink: offlineSync.onLink,
    onAttached: (tools) => {
      report(`Attached to ${url} with ${tools.length} tools.`);
      pointOutMissingScopes(asDevice(), tools).catch(() => undefined);
    },
  });
  const syncScope = abortScope(signal);
  const syncing = offlineSync.run(syncScope.signal);
  try {
    await Promise.race([toolbox.open(), interrupted]);
    await daemon.run(signal).finally(syncScope.end);
  } catch (error) {
    if (!(error instanceof Rejected)) throw error;
    process.exitCode = STOPPED_FOR_GOOD;
    if (error.isFinalForToken) await syncing.then(() => offlineSync.leave());
    if (me.deviceId || !error.isFinalForToken) throw error;
    const advice = 'To enrol as a new device, run this in a terminal with --enroll-again.';
    throw new Error(`${error.message} ${advice}`, { cause: error });
  } finally {
    await toolbox.close();
    // A process that an MCP server has left behind may still hold its pipes.
    exitWithin(1000);
  }
}

function report(news: string): void {
  say(oneLine(news));
}

/** The core accepts a tool for which the device has no scope, but offers it to no session. */
async function pointOutMissingScopes(device: Client, tools: readonly LocalTool[]): Promise<void> {
  const { scopes } = await device.me();
  const needed = new Set(
    tools.flatMap(({ offer }) => [DEVICE_TOOL_SCOPES[offer.effect], ...(offer.needs ?? [])]),
  );
  const missing = [...needed].filter((scope) => !scopes.includes(scope));
  if (missing.length > 0)
    report(
      `This device lacks ${missing.join(', ')}, so sessions do not see the tools that need those scopes.`,
    );
}

/** A daemon may start before its server, so this waits until that answers or the signal aborts. */
async function whoAmI(client: Client, signal: AbortSignal): Promise<Schemas['Me'] | undefined> {
  for (let attempt = 0; !signal.aborted; attempt += 1) {
    try {
      return await probe(client);
    } catch (error) {
      if (isUnauthorized(error)) process.exitCode = STOPPED_FOR_GOOD;
      if (!isTransient(error)) throw error;
      if (attempt === 0) remark(`${messageOf(error)} Waiting for it.`);
      await pause(1000, signal);
    }
  }
  return undefined;
}
