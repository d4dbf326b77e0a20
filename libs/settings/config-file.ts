import { z } from 'zod';
import { Policy, matchableRules, policyDefinition } from '#libs/engine';
import { artifactsSection } from './artifacts';
import { Limits, budgetSection, limitsSection } from './limits';
import { mcpServersSection } from './mcp/servers';
import { checkProviders, modelsSection, providersSection } from './models';
import { pushSection } from './push';
import { surfacesSection, type ChannelSettings, type SurfacesConfig } from './surfaces';
import { readText } from './text-file';
import { parseYaml } from './yaml-file';

/** YAML reads a section that is empty, or holds only comments, as null. */
function section<T>(schema: z.ZodType<T>): z.ZodType<T> {
  return z.preprocess((given) => given ?? {}, schema);
}

const fixedSections = z.strictObject({
  limits: section(limitsSection).describe('These settings bound time, size and rate.'),
  policy: section(policyDefinition).describe(
    'These rules feed [the gate](../concepts/gate.md). [Writing a policy](../guides/policy.md) has a sample.',
  ),
  providers: section(providersSection).describe(
    'Each entry adds a [model provider](../guides/models.md#providers-and-prices), or replaces the built-in one of that name.',
  ),
  models: section(modelsSection).describe(
    'Each entry states facts about one model, which is named `<provider>/<id>`.',
  ),
  conversations: section(
    z.strictObject({
      modelTitles: z
        .boolean()
        .default(true)
        .describe("The session's model titles each new conversation, with one small request."),
    }),
  ).describe('These settings are for [conversations](../guides/conversations.md).'),
  budget: section(budgetSection).describe(
    'This [budget](../guides/agents.md#usage-and-budgets) applies to every principal that has none of its own.',
  ),
  mcpServers: section(mcpServersSection).describe(
    'Each entry is an [MCP server of the core](../guides/mcp.md). Values may hold [placeholders](mcp-config.md#placeholders).',
  ),
  push: section(pushSection).describe(
    'These settings are for [notifications](../guides/notifications.md#transports).',
  ),
  artifacts: section(artifactsSection).describe(
    'This section says [where the bytes of artifacts go](../guides/artifacts.md#where-the-bytes-go).',
  ),
});

type Sections = z.infer<typeof fixedSections> & { readonly surfaces: SurfacesConfig };

export function configSchemaWith(channels: readonly ChannelSettings[]): z.ZodType<Sections> {
  const surfaces = section(surfacesSection(channels)).describe(
    'Each entry turns on a [chat surface](../guides/surfaces.md). A token, secret, user, password or client id may be written as `${VARIABLE}`.',
  );
  return section(fixedSections.extend({ surfaces }).superRefine(checkProviders));
}

export interface Config extends Omit<Sections, 'limits' | 'policy'> {
  readonly limits: Limits;
  readonly policy: Policy;
  /** Refuses a rule that can match no tool. Call it once every feature has declared its tools. */
  readonly checkRules: () => void;
}

export function readConfig(
  channels: readonly ChannelSettings[],
  file: string | undefined,
  setting = 'THROUGHLINE_CONFIG',
): Config {
  const text = file === undefined ? '' : readText(file, setting);
  const { limits, policy, ...rest } = parseYaml(configSchemaWith(channels), text, file ?? '');
  return {
    ...rest,
    limits: new Limits(limits),
    policy: new Policy(policy),
    checkRules: () => {
      parseYaml(section(z.object({ policy: section(matchableRules) })), text, file ?? '');
    },
  };
}
