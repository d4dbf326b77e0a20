import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { z } from 'zod';
import { declareStream, event, jsonObject, type EventOf } from '#libs/contracts';
import type { PolicyDefinition } from '#libs/engine';
import { Catalogue, Leases, Streams, type Aggregate } from '#libs/eventing';
import { Settings } from '#libs/settings';
import { agents, configureAgent } from './agents/agent';

const POLICY_STREAM = declareStream(
  'policy-<version>',
  'It holds one event, and is named by the version that verdicts cite.',
  {
    'policy.adopted': event('A node started with this policy for the first time.', {
      version: z.string(),
      definition: (jsonObject as z.ZodType as z.ZodType<PolicyDefinition>).describe(
        'This is the `policy` section of the configuration file, with its defaults filled in.',
      ),
    }),
  },
);
type PolicyEvent = EventOf<typeof POLICY_STREAM>;

const policies: Aggregate<PolicyDefinition, PolicyEvent> = {
  category: 'policy',
  foldVersion: 1,
  events: new Catalogue(POLICY_STREAM),
  evolve: (_, { data }) => data.definition,
};

/**
 * This runs at every start. It stores the policy before any verdict cites it, and makes sure that
 * the agent `direct` exists and that `default` has the configured model.
 */
export class RecordConfiguration extends Command<void> {}

@CommandHandler(RecordConfiguration)
export class RecordConfigurationHandler implements ICommandHandler<RecordConfiguration> {
  constructor(
    private readonly streams: Streams,
    private readonly settings: Settings,
    private readonly leases: Leases,
  ) {}

  async execute(): Promise<void> {
    const { version, definition } = this.settings.policy;
    const author = { actor: this.leases.actor, correlationId: null };
    await this.streams.decide(policies, version, author, (stored): PolicyEvent[] =>
      stored ? [] : [{ type: 'policy.adopted', data: { version, definition } }],
    );
    const models = { direct: undefined, default: this.settings.models.configured };
    for (const [name, model] of Object.entries(models))
      await this.streams.decide(agents, name, author, (it) => configureAgent(it, { name, model }));
  }
}
