import path from 'node:path';
import { z } from 'zod';
import { MCP_SERVER_NAME } from '#libs/contracts';
import { BadSetting, type Environment } from '../environment';
import { readText } from '../text-file';
import { BadEntry } from './placeholders';
import {
  COMMAND_OR_URL,
  entryFields,
  ownerFields,
  serverConfigOf,
  type ServerConfig,
} from './server-config';

export const mcpServersSection = z.record(
  z
    .string()
    .regex(
      new RegExp(`^${MCP_SERVER_NAME}$`),
      'must be a name of up to 32 letters, digits, _ and -',
    ),
  z
    .strictObject({
      ...entryFields,
      ...ownerFields,
      disabled: z.boolean().optional().describe('Leaves the server out.'),
    })
    .refine(...COMMAND_OR_URL),
);

export function mcpServersOf(
  written: z.infer<typeof mcpServersSection>,
  environment: Environment,
): Map<string, ServerConfig> {
  const folder = path.dirname(path.resolve(environment.text('THROUGHLINE_CONFIG') ?? ''));
  return new Map(
    Object.entries(written)
      .filter(([, { disabled }]) => !disabled)
      .map(([name, entry]) => {
        const read = (file: string): string => readText(file, `A file of mcpServers.${name}`);
        const context = { variables: environment.variables, folder, workspace: folder, read };
        try {
          return [name, serverConfigOf(entry, z.object(ownerFields).parse(entry), context)];
        } catch (error) {
          throw error instanceof BadEntry
            ? new BadSetting(`mcpServers.${name} ${error.message}`)
            : error;
        }
      }),
  );
}
