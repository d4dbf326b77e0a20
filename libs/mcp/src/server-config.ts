import { z } from 'zod';
import { EFFECTS, MAX_CALL_TIMEOUT_MS } from '#libs/protocol';

const text = z.union([z.string(), z.number(), z.boolean()], 'must be text').transform(String);
const texts = z.preprocess((given) => given ?? {}, z.record(z.string(), text));

/** How a server is reached, in the words that MCP hosts share. */
export const reachFields = {
  command: z.string().min(1).optional(),
  args: z.array(text).default([]),
  env: texts,
  cwd: z.string().optional(),
  url: z.string().optional(),
  headers: texts,
  type: z
    .string()
    .refine(
      (type) => type !== 'sse',
      'sse is the retired transport: use the streamable HTTP address',
    )
    .optional(),
};

/** What the owner says of a server's tools. The server's own word counts only with `trustHints`. */
export const ownerFields = {
  effect: z.enum(EFFECTS).optional(),
  effects: z.record(z.string(), z.enum(EFFECTS)).default({}),
  trustHints: z.boolean().default(false),
  only: z.array(z.string()).optional(),
  timeoutSeconds: z
    .int()
    .min(1)
    .max(MAX_CALL_TIMEOUT_MS / 1000)
    .optional(),
};

export type Reach = z.infer<z.ZodObject<typeof reachFields>>;
export type OwnerWord = z.infer<z.ZodObject<typeof ownerFields>>;
export type ServerConfig = Reach & OwnerWord;

/** For `refine`. */
export const ONE_WAY_TO_REACH = [
  ({ command, url }: Reach): boolean => (command === undefined) !== (url === undefined),
  'must have either a command or a url',
] as const;

/** Fills in `${NAME}`, `${env:NAME}` and `${NAME:-default}`. One that is not set stays as it is. */
export function fillVariables(
  given: string,
  variables: NodeJS.ProcessEnv,
  onUnset: (name: string) => void,
): string {
  return given.replace(
    /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g,
    (whole, name: string, fallback?: string) => {
      const value = variables[name] === '' ? (fallback ?? '') : (variables[name] ?? fallback);
      if (value === undefined) onUnset(name);
      return value ?? whole;
    },
  );
}

export function withVariables<T extends Reach>(
  reach: T,
  variables: NodeJS.ProcessEnv,
): { reach: T; unset: string[] } {
  const unset: string[] = [];
  const fill = (given: string): string =>
    fillVariables(given, variables, (name) => unset.push(name));
  const fillEach = (given: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(given).map(([name, value]) => [name, fill(value)]));

  const { command, args, env, cwd, url, headers } = reach;
  const filled = {
    command: command && fill(command),
    args: args.map(fill),
    env: fillEach(env),
    cwd: cwd && fill(cwd),
    url: url && fill(url),
    headers: fillEach(headers),
  };
  return { reach: { ...reach, ...filled }, unset };
}
