import {
  findNodeAtLocation,
  getNodeValue,
  parseTree,
  printParseErrorCode,
  type Node,
  type ParseError,
} from 'jsonc-parser';
import { z } from 'zod';
import {
  ONE_WAY_TO_REACH,
  ownerFields,
  reachFields,
  withVariables,
  type ServerConfig,
} from '#libs/mcp';
import { BadSetting, checkWritten, probablyMeant, readText } from '#libs/settings';

/** The file is shared with other hosts, whose own fields are passed over. Ours stand apart. */
const entry = z
  .object({ ...reachFields, throughline: z.strictObject(ownerFields).prefault({}) })
  .refine(...ONE_WAY_TO_REACH);

const switchedOff = z.union([
  z.object({ disabled: z.literal(true) }),
  z.object({ enabled: z.literal(false) }),
]);

/** Where the hosts keep their servers. */
const SECTIONS = [['mcpServers'], ['servers'], ['mcp', 'servers']];

/** A file that cannot be understood is refused. A mistake in one server costs only that server. */
export function readMcpConfig(
  file: string,
  variables: NodeJS.ProcessEnv,
  report: (news: string) => void,
): Map<string, ServerConfig> {
  const text = readText(file, '--mcp-config');
  const at = ({ offset }: { offset: number }): string =>
    `${file}, line ${text.slice(0, offset).split('\n').length}`;

  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const what = printParseErrorCode(errors[0].error)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase();
    throw new BadSetting(`${at(errors[0])}: this is not JSON (${what}).`);
  }
  const section = SECTIONS.map((path) => root && findNodeAtLocation(root, path)).find(Boolean);
  if (section?.type !== 'object') throw new BadSetting(`${file} has no "mcpServers" object.`);

  const servers = new Map<string, ServerConfig>();
  for (const { children } of section.children ?? []) {
    const [key, value] = children as [Node, Node];
    const name = String(key.value).replace(/[^\w-]/g, '_') || '_';
    const written: unknown = getNodeValue(value);
    if (switchedOff.safeParse(written).success) continue;

    const slip = Object.keys(written ?? {}).find(
      (it) => it !== 'throughline' && probablyMeant(it, ['throughline']),
    );
    const checked = checkWritten(entry, written, 'it');
    if ('mistake' in checked) {
      const { path, message } = checked.mistake;
      const place = findNodeAtLocation(value, path as string[]) ?? key;
      report(`${at(place)}: left out the MCP server ${name}: ${message}`);
    } else if (slip) {
      report(`${at(key)}: left out the MCP server ${name}: did you mean throughline for ${slip}?`);
    } else if (servers.has(name)) {
      report(`${at(key)}: left out a second MCP server named ${name}.`);
    } else {
      const { throughline: word, ...given } = checked.value;
      const { reach, unset } = withVariables(given, variables);
      if (unset.length > 0)
        report(`${at(key)}: ${name} uses ${unset.join(', ')}, which is not set.`);
      servers.set(name, { ...reach, ...word });
    }
  }
  return servers;
}
