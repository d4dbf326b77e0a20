import { homedir } from 'node:os';
import path from 'node:path';
import {
  findNodeAtLocation,
  getNodeValue,
  parseTree,
  printParseErrorCode,
  visit,
  type Node,
  type ParseError,
} from 'jsonc-parser';
import { z } from 'zod';
import { MAX_DEPTH } from '#libs/platform/json';
import { BadSetting, probablyMeant } from '#libs/settings/environment';
import {
  BadEntry,
  COMMAND_OR_URL,
  checkWritten,
  entryFields,
  ownerFields,
  readText,
  serverConfigOf,
  type ServerConfig,
} from '#libs/settings/mcp';

/** Other hosts share this file, so we ignore unknown fields and keep ours under `throughline`. */
const entry = z
  .object({
    ...entryFields,
    sandboxEnabled: z.boolean().optional(),
    throughline: z.strictObject(ownerFields).prefault({}),
  })
  .refine(...COMMAND_OR_URL);

const NO_SANDBOX =
  'it has sandboxEnabled, and Throughline has no sandbox. Remove that field to run it unconfined, or let its command start it in a container.';

const switchedOff = z.union([
  z.object({ disabled: z.literal(true) }),
  z.object({ enabled: z.literal(false) }),
]);

/** MCP hosts keep their servers under one of these paths. */
const SECTIONS = [['mcpServers'], ['servers'], ['mcp', 'servers']];
const HOST_FOLDERS = ['.vscode', '.cursor', '.gemini', '.windsurf'];

/** Gemini CLI switches servers on and off by name. */
const selection = z
  .object({ allowed: z.array(z.string()).optional(), excluded: z.array(z.string()).optional() })
  .catch({});

/**
 * Refuses a file that cannot be parsed. A mistake in one entry leaves out only that server.
 * `onSecretFile` is called for each file from which an entry takes values.
 */
export function readMcpConfig(
  file: string,
  variables: NodeJS.ProcessEnv,
  report: (message: string) => void,
  onSecretFile: (file: string) => void = () => undefined,
): Map<string, ServerConfig> {
  const text = readText(file, '--mcp-config');
  const at = ({ offset }: { offset: number }): string =>
    `${file}, line ${text.slice(0, offset).split('\n').length}`;

  checkNesting(text, at);
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const what = printParseErrorCode(errors[0].error)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase();
    throw new BadSetting(`${at(errors[0])}: this is not JSON (${what}).`);
  }
  const section = SECTIONS.map((keys) => root && findNodeAtLocation(root, keys)).find(Boolean);
  if (section?.type !== 'object') throw new BadSetting(`${file} has no "mcpServers" object.`);
  const general = root && findNodeAtLocation(root, ['mcp']);
  const { allowed, excluded } = selection.parse(general && getNodeValue(general));

  const { workspace, startsThere } = projectOf(path.resolve(file));
  const folder = workspace ?? path.dirname(path.resolve(file));
  const read = (secretFile: string): string => {
    onSecretFile(secretFile);
    return readText(secretFile, 'a file that it names');
  };

  const servers = new Map<string, ServerConfig>();
  for (const { children } of section.children ?? []) {
    const [key, value] = children as [Node, Node];
    const ownName = String(key.value);
    const name = ownName.replace(/[^\w-]/g, '_') || '_';
    const written: unknown = getNodeValue(value);
    if (switchedOff.safeParse(written).success) continue;
    if (excluded?.includes(ownName) || allowed?.includes(ownName) === false) continue;
    const leaveOut = (why: string, place = key): void => {
      report(`${at(place)}: left out the MCP server ${name}: ${why}`);
    };

    const misspelt = Object.keys(written ?? {}).find(
      (it) => it !== 'throughline' && probablyMeant(it, ['throughline']),
    );
    const checked = checkWritten(entry, written, 'it');
    if ('mistake' in checked) {
      const { path: keys, message } = checked.mistake;
      leaveOut(message, findNodeAtLocation(value, keys as string[]));
    } else if (misspelt) {
      leaveOut(`did you mean throughline for ${misspelt}?`);
    } else if (checked.value.sandboxEnabled && checked.value.command) {
      leaveOut(NO_SANDBOX, findNodeAtLocation(value, ['sandboxEnabled']));
    } else if (servers.has(name)) {
      report(`${at(key)}: left out a second MCP server named ${name}.`);
    } else {
      try {
        const environment = { variables, workspace, folder, read, hasBareNames: isOfGemini(file) };
        const config = serverConfigOf(checked.value, checked.value.throughline, environment);
        const cwd = startsThere ? path.resolve(folder, config.cwd ?? '') : config.cwd;
        servers.set(name, { ...config, cwd });
      } catch (error) {
        if (!(error instanceof BadEntry || error instanceof BadSetting)) throw error;
        leaveOut(error instanceof BadEntry ? `it ${error.message}` : error.message);
      }
    }
  }
  return servers;
}

/** The parser is recursive, and would overflow the stack. */
function checkNesting(text: string, at: (place: { offset: number }) => string): void {
  let depth = 0;
  const enter = (offset: number): void => {
    if (++depth > MAX_DEPTH)
      throw new BadSetting(
        `${at({ offset })}: the file exceeds the nesting depth limit of ${MAX_DEPTH}.`,
      );
  };
  const leave = (): void => {
    depth -= 1;
  };
  visit(text, { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave });
}

/** Gemini CLI keeps its settings in `.gemini`, or machine-wide in `gemini-cli` or `GeminiCli`. */
function isOfGemini(file: string): boolean {
  return /^(\.gemini|gemini-?cli)$/i.test(path.basename(path.resolve(file, '..')));
}

/**
 * Hosts start the servers of a project's own file in that project. A file among the user's own
 * settings has no project: taking the home folder for one would hand all of it to a server.
 */
function projectOf(file: string): { workspace?: string; startsThere?: boolean } {
  const isInHostFolder = HOST_FOLDERS.includes(path.basename(path.dirname(file)));
  const workspace = path.resolve(file, isInHostFolder ? '../..' : '..');
  const [top = ''] = path.relative(homedir(), workspace).split(path.sep);
  if (/^(|\.\w.*|Library|AppData)$/.test(top)) return {};
  return { workspace, startsThere: isInHostFolder || path.basename(file) === '.mcp.json' };
}
