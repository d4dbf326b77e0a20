import { homedir } from 'node:os';
import path from 'node:path';
import { parseEnv } from 'node:util';
import { z } from 'zod';
import { EFFECTS, MAX_CALL_TIMEOUT_MS } from '#libs/contracts';
import { BadEntry, fillPlaceholders, type PlaceholderSources } from './placeholders';

const text = z.union([z.string(), z.number(), z.boolean()], 'must be text').transform(String);
const texts = z.preprocess((given) => given ?? {}, z.record(z.string(), text.nullable()));
const names = z.array(z.string()).optional();

/** These are the fields that MCP hosts use in a server's entry. */
export const entryFields = {
  command: z
    .string()
    .min(1)
    .optional()
    .describe('The program to start. An entry has either this or a URL.'),
  args: z.array(text).default([]).describe("The program's arguments."),
  env: texts.describe(
    "The program's variables. Beside them it inherits only `HOME`, `PATH` and a few like them.",
  ),
  envFile: z.string().optional().describe('A `.env` file with more variables. `env` overrides it.'),
  cwd: z.string().optional().describe('The folder in which the program starts.'),
  url: z.string().optional().describe('The URL of a remote server.'),
  httpUrl: z.string().optional().describe('Another name for `url`.'),
  serverUrl: z.string().optional().describe('Another name for `url`.'),
  headers: texts.describe('The headers to send to a remote server.'),
  type: z.string().optional().describe('With `sse`, only the older SSE transport is tried.'),
  includeTools: names.describe('Only these tools are offered.'),
  excludeTools: names.describe('These tools are not offered.'),
  disabledTools: names.describe('Another name for `excludeTools`.'),
};

/** With these fields the owner classifies a server's tools. Its own hints count only with `trustHints`. */
export const ownerFields = {
  effect: z
    .enum(EFFECTS)
    .optional()
    .describe(
      'The effect of tools that get none from `effects` or hints. By default it is `execute`.',
    ),
  effects: z
    .record(z.string(), z.enum(EFFECTS))
    .default({})
    .describe("The effects of single tools, by the server's names for them."),
  trustHints: z.boolean().default(false).describe("Derives effects from the server's own hints."),
  only: names.describe('Only these tools are offered.'),
  timeoutSeconds: z
    .int()
    .min(1)
    .max(MAX_CALL_TIMEOUT_MS / 1000)
    .optional()
    .describe('The timeout of a call, in place of `limits.callTimeoutSeconds`.'),
};

type Entry = z.infer<z.ZodObject<typeof entryFields>>;

/** Says how a server is reached, with every placeholder filled in. */
export interface McpEndpoint {
  readonly command?: string;
  readonly args: string[];
  readonly env: Record<string, string>;
  readonly cwd?: string;
  readonly url?: string;
  readonly headers: Record<string, string>;
  readonly type?: string;
}

export type ToolOverrides = z.infer<z.ZodObject<typeof ownerFields>>;
export type ServerConfig = McpEndpoint &
  ToolOverrides &
  Pick<Entry, 'includeTools' | 'excludeTools'>;

interface ServerEnvironment extends PlaceholderSources {
  /** A relative `envFile` or `${file:…}` is looked for in this folder. */
  readonly folder: string;
}

/** These are the arguments for a schema's `refine`. */
export const COMMAND_OR_URL = [
  (entry: Entry): boolean => (entry.command === undefined) !== (urlOf(entry) === undefined),
  'must have either a command or a url',
] as const;

/** Throws `BadEntry` for an entry that cannot be used as it is written. */
export function serverConfigOf(
  entry: Entry,
  overrides: ToolOverrides,
  environment: ServerEnvironment,
): ServerConfig {
  const { command, args, env, envFile, cwd, headers, type, includeTools } = entry;
  const read = (file: string): string =>
    environment.read(path.resolve(environment.folder, withHome(file)));
  const fromFile = envFile
    ? variablesIn(read(fillPlaceholders(envFile, 'envFile', { ...environment, read })))
    : {};
  const sources = { ...environment, read, variables: { ...fromFile, ...environment.variables } };
  const fill = (given: string, field: string): string => fillPlaceholders(given, field, sources);

  const ownEnv = mapValues(env, (value, name) => fill(value, `env.${name}`));
  // A bridge such as mcp-remote fills these into its arguments by itself. A name that `env` only
  // hands on is no sign of such a server, and has the same value whoever fills it in.
  const serversOwn = Object.keys(ownEnv).filter((name) => ownEnv[name] !== sources.variables[name]);

  const written = urlOf(entry);
  const url = written && fill(written, 'url');
  if (url !== undefined && !(/^https?:\/\//i.test(url) && URL.canParse(url)))
    throw new BadEntry('has a url that must start with http:// or https://.');
  const excluded = [...(entry.excludeTools ?? []), ...(entry.disabledTools ?? [])];
  return {
    command: command && withHome(fill(command, 'command')),
    args: args.map((arg) => withHome(fillPlaceholders(arg, 'args', { ...sources, serversOwn }))),
    env: { ...mapValues(fromFile, String), ...ownEnv },
    cwd: cwd && withHome(fill(cwd, 'cwd')),
    url,
    headers: mapValues(headers, (value, name) => fill(value, `headers.${name}`)),
    type,
    includeTools,
    excludeTools: excluded.length > 0 ? excluded : undefined,
    ...overrides,
  };
}

/** Node's parser takes indentation, and a line without `=`, for a part of the next name. */
function variablesIn(envFile: string): NodeJS.Dict<string> {
  const variables = parseEnv(envFile.replace(/^[ \t]+/gm, ''));
  if (Object.keys(variables).some((name) => name.includes('\n')))
    throw new BadEntry('has an envFile with a line that is neither NAME=value nor a comment.');
  return variables;
}

function urlOf({ httpUrl, serverUrl, url }: Entry): string | undefined {
  return httpUrl ?? serverUrl ?? url;
}

function withHome(file: string): string {
  return file.replace(/^~(?=$|[/\\])/, () => homedir());
}

/** A name without a value is left out. */
function mapValues(
  record: Readonly<Record<string, string | null | undefined>>,
  change: (value: string, name: string) => string,
): Record<string, string> {
  return Object.fromEntries(
    Object.entries(record).flatMap(([name, value]) =>
      typeof value === 'string' ? [[name, change(value, name)]] : [],
    ),
  );
}
