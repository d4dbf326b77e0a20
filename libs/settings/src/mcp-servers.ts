import { z } from 'zod';
import {
  ONE_WAY_TO_REACH,
  ownerFields,
  reachFields,
  withVariables,
  type ServerConfig,
} from '#libs/mcp';
import { MCP_SERVER_NAME } from '#libs/protocol';
import { BadSetting } from './bad-setting';
import type { Environment } from './environment';

export const mcpServersSection = z.record(
  z
    .string()
    .regex(
      new RegExp(`^${MCP_SERVER_NAME}$`),
      'must be a name of up to 32 letters, digits, _ and -',
    ),
  z
    .strictObject({ ...reachFields, ...ownerFields, disabled: z.boolean().optional() })
    .refine(...ONE_WAY_TO_REACH),
);

/** The core's own MCP servers, with their variables filled in. */
export function mcpServersOf(
  written: z.infer<typeof mcpServersSection>,
  environment: Environment,
): Map<string, ServerConfig> {
  return new Map(
    Object.entries(written)
      .filter(([, { disabled }]) => !disabled)
      .map(([name, config]) => {
        const { reach, unset } = withVariables(config, environment.variables);
        if (unset.length > 0)
          throw new BadSetting(`mcpServers.${name} uses ${unset.join(', ')}, which is not set.`);
        if (reach.url !== undefined && !(/^https?:\/\//.test(reach.url) && URL.canParse(reach.url)))
          throw new BadSetting(`mcpServers.${name}.url must start with http:// or https://.`);
        return [name, reach];
      }),
  );
}
