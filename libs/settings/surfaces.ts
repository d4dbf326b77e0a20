import { z } from 'zod';
import { AGENT_NAME } from '#libs/contracts';
import { isJsonObject } from '#libs/platform/json';
import { fillVariables } from './credential-variables';
import { BadSetting, type Environment } from './environment';

export const secret = z
  .string({ error: ({ input }) => (typeof input === 'number' ? 'must be in quotes' : undefined) })
  .min(1);

export const surfaceFields = {
  name: z
    .string()
    .min(1)
    .max(200)
    .optional()
    .describe("The name of the surface's device. By default it is the channel's."),
  principal: z
    .string()
    .regex(/^[0-9a-f]{24}$/, "must be a principal's id")
    .optional()
    .describe('The id of the principal that owns the surface. By default it is the first.'),
  agent: z
    .string()
    .regex(AGENT_NAME, "must be an agent's name")
    .default('default')
    .describe('The agent that new sessions open with.'),
};

export type SurfaceConfig = z.infer<z.ZodObject<typeof surfaceFields>>;
export type SurfacesConfig = Partial<Record<string, SurfaceConfig>>;

/** This library may not import the channels, so whoever reads the configuration passes them in. */
export interface ChannelSettings<Config extends SurfaceConfig = SurfaceConfig> {
  /** The kind is the channel's key under `surfaces`, and the kind of its device. */
  readonly kind: string;
  readonly settings: z.ZodType<Config>;
}

export function surfacesSection(channels: readonly ChannelSettings[]): z.ZodType<SurfacesConfig> {
  return z.strictObject(
    Object.fromEntries(channels.map(({ kind, settings }) => [kind, settings.optional()])),
  );
}

const CREDENTIAL = /(token|secret|user|password|clientId)$/i;

export function surfacesOf(config: SurfacesConfig, { variables }: Environment): SurfacesConfig {
  const filled = (setting: string, value: unknown): unknown => {
    if (isJsonObject(value))
      return Object.fromEntries(
        Object.entries(value).map(([name, it]) => [name, filled(`${setting}.${name}`, it)]),
      );
    if (typeof value !== 'string' || !CREDENTIAL.test(setting)) return value;
    const credential = fillVariables(setting, value, variables);
    return /token$/i.test(setting) ? checkedToken(setting, credential.trim()) : credential;
  };
  return filled('surfaces', config) as SurfacesConfig;
}

/** A client library would refuse a malformed token with an error that quotes it. */
function checkedToken(setting: string, token: string): string {
  if (/^[\w:.-]+$/.test(token)) return token;
  throw new BadSetting(`${setting} is empty, or holds characters that no token has.`);
}
