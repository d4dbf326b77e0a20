import { McpServer, vetOffers } from '#libs/adapters/mcp';
import { SchemaChecker } from '#libs/engine/schemas';
import { Wakeup } from '#libs/platform/concurrency';
import { redactorFor, type ServerConfig } from '#libs/settings';
import { counted } from '../terminal';
import { failed, ok, skipped, warning, type Check, type Finding } from './check';
import { cureForFailure, cureForRemark } from './mcp-cures';

export const mcpCheck: Check = {
  name: 'mcp',
  cure: 'Check mcpServers in the configuration file.',
  async *run({ settings, signal }) {
    const servers = [...settings.mcpServers];
    if (servers.length === 0) yield skipped('The configuration names no MCP server.');
    const findings = servers.map(async ([name, config]) => {
      const redact = redactorFor(config);
      const found = await checkServer(name, config, signal);
      return found.map((it) => ({ ...it, subject: name, detail: redact(it.detail) }));
    });
    yield* (await Promise.all(findings)).flat();
  },
};

/** Starts or reaches the server and lists its tools, but calls none. */
async function checkServer(
  name: string,
  config: ServerConfig,
  signal: AbortSignal,
): Promise<Finding[]> {
  const setting = `mcpServers.${name}`;
  const troubles = new Map<string, string>();
  const troubled = new Wakeup();
  const server = new McpServer(name, config, {
    onToolsChanged: () => undefined,
    onTrouble: (trouble, stderrTail) => {
      troubles.set(trouble, `It ${trouble}.${stderrTail && ` It said: ${stderrTail}`}`);
      troubled.notify();
    },
  });
  try {
    void server.start(0);
    if (await server.refresh(signal)) {
      return [
        ...(await findingsOfTools(server, setting)),
        ...[...troubles].map(([remark, detail]) => warning(detail, cureForRemark(setting, remark))),
      ];
    }
    await troubled.wait(0, undefined, signal);
    const [trouble, detail] = [...troubles].at(-1) ?? [];
    const cure = cureForFailure(setting, config, trouble);
    if (detail) return [failed(detail, cure)];
    return [failed('It did not answer in time.', `${cure} If it is only slow, raise --timeout.`)];
  } finally {
    await server.stop();
  }
}

async function findingsOfTools({ offers }: McpServer, setting: string): Promise<Finding[]> {
  const { usable, leftOut } = await vetOffers(offers, new SchemaChecker());
  const detail = `It offers ${counted(usable.length, 'tool')}.`;
  const cure = `Update the server, or name the tool in ${setting}.excludeTools.`;
  return [
    usable.length > 0
      ? ok(detail)
      : warning(detail, `Check which tools ${setting} selects, or remove the server.`),
    ...leftOut.map(({ tool, problem }) =>
      warning(`Its tool ${tool} is left out. ${problem}`, cure),
    ),
  ];
}
