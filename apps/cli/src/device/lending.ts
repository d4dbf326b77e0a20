import path from 'node:path';
import { MarkerGuard } from '#libs/adapters/mcp';
import type { Client, LocalTool } from '#libs/client';
import {
  SharedFolder,
  Toolbox,
  fileTools,
  guarded,
  readMcpConfig,
  shellTool,
  shellVariables,
  transferTools,
  type Lending,
} from '#libs/device';
import { DEPLOYMENT_KEY_FILE, DataFolder } from '#libs/settings/environment';
import { inTurn, redactorFor, redactorOf, type Redact } from '#libs/settings/secrets';
import type { Connection } from '../connection';

export type LendingOptions = Pick<Lending, 'share' | 'mcpConfig' | 'shell' | 'shellEnv'>;

export function lendingOf(options: LendingOptions, { folder, environment }: Connection): Lending {
  const { share, mcpConfig, shell, shellEnv } = options;
  const secrets = [
    folder.path,
    DataFolder.usualPath,
    mcpConfig,
    environment.text('THROUGHLINE_CONFIG'),
    environment.text('THROUGHLINE_TLS_KEY'),
    // The server runs whatever is written there.
    environment.text('THROUGHLINE_PROJECTIONS'),
  ];
  const paths = secrets.flatMap((it) => (it === undefined ? [] : path.resolve(it)));
  return { cwd: process.cwd(), share, mcpConfig, shell, shellEnv, secrets: paths };
}

/** Relative paths are resolved from the current folder. The tools that transfer files need a core. */
export async function toolboxFor(
  { share, shell, shellEnv = [], mcpConfig, secrets }: Lending,
  data: DataFolder,
  report: (news: string) => void,
  core?: () => Client,
): Promise<{ toolbox: Toolbox; shared: string | undefined }> {
  const mcpSecrets: string[] = [];
  const hide = (file: string): void => void mcpSecrets.push(file);
  const servers = new Map(
    mcpConfig === undefined ? [] : readMcpConfig(mcpConfig, process.env, report, hide),
  );
  for (const name of shellEnv.filter((it) => process.env[it] === undefined))
    report(`--shell-env names ${name}, which is not set.`);
  const env = shellVariables(process.env, shellEnv);
  const endpoints = [...servers.values(), { env }];
  const redact = inTurn(await deploymentKeyRedactor(data), ...endpoints.map(redactorFor));
  const folder =
    share === undefined
      ? undefined
      : await SharedFolder.open(share, [data.path, ...secrets], mcpSecrets);
  const guard = new MarkerGuard();
  const cwd = folder?.root ?? process.cwd();
  const own: LocalTool[] = [
    ...(folder ? fileTools(folder, redact) : []),
    ...(folder && core ? transferTools(folder, redact, core) : []),
    ...(shell ? [shellTool(cwd, env, guard.observing(redact))] : []),
  ].map((tool) => guarded(tool, guard));
  return { toolbox: new Toolbox(own, servers, data, redact, guard, report), shared: folder?.root };
}

/** On the server's machine, a tool can read the deployment key and must not pass it on. */
async function deploymentKeyRedactor(data: DataFolder): Promise<Redact> {
  const stored = [data, new DataFolder(DataFolder.usualPath)].map((folder) =>
    folder.read(DEPLOYMENT_KEY_FILE).catch(() => undefined),
  );
  const keys = [process.env.THROUGHLINE_SECRET, ...(await Promise.all(stored))];
  return redactorOf(keys.flatMap((key) => key ?? []));
}
