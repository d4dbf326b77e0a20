import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { z } from 'zod';
import { declareStream, event, id, type EventOf, type Infer } from '#libs/contracts';
import { Catalogue, Leases, Streams, type Aggregate } from '#libs/eventing';
import { BadSetting, DeploymentKey, Settings } from '#libs/settings';
import { newId } from './ids';
import { FOUNDER_ROLES, mintKey } from './keys';
import { createPrincipal, grantNewScopes, principals } from './principal';

export const DEPLOYMENT_ID = 'main';

const Deployment = z.object({ firstPrincipalId: id, keyFingerprint: z.string() });
export type Deployment = Infer<typeof Deployment>;

const DEPLOYMENT_STREAM = declareStream(`deployment-${DEPLOYMENT_ID}`, 'Each log has one.', {
  'deployment.founded': event('The first node started, with this deployment key.', Deployment),
});
export type DeploymentEvent = EventOf<typeof DEPLOYMENT_STREAM>;

export const deployments: Aggregate<Deployment, DeploymentEvent> = {
  category: 'deployment',
  foldVersion: 1,
  events: new Catalogue(DEPLOYMENT_STREAM),
  evolve: (_, { data }) => data,
};

export function assertFoundedWith(key: DeploymentKey, deployment: Deployment | undefined): void {
  if (!deployment || deployment.keyFingerprint === key.fingerprint) return;
  throw new BadSetting(
    'This log was founded with another deployment key. Set THROUGHLINE_SECRET to that key, ' +
      'which the first node keeps in deployment.key in its data folder.',
  );
}

/**
 * This runs at every start, and gives the first principal the scopes of any new MCP server. It
 * returns the owner's token if this start founded the deployment.
 */
export class FoundDeployment extends Command<string | undefined> {}

@CommandHandler(FoundDeployment)
export class FoundDeploymentHandler implements ICommandHandler<FoundDeployment> {
  constructor(
    private readonly streams: Streams,
    private readonly deploymentKey: DeploymentKey,
    private readonly leases: Leases,
    private readonly settings: Settings,
  ) {}

  async execute(): Promise<string | undefined> {
    const author = { actor: this.leases.actor, correlationId: null };
    const data = { firstPrincipalId: newId(), keyFingerprint: this.deploymentKey.fingerprint };
    const found = (stored?: Deployment): DeploymentEvent[] =>
      stored ? [] : [{ type: 'deployment.founded', data }];
    const { state = data } = await this.streams.decide(deployments, DEPLOYMENT_ID, author, found);
    assertFoundedWith(this.deploymentKey, state);

    const id = state.firstPrincipalId;
    const { key, token } = mintKey(id, 'owner', FOUNDER_ROLES);
    const { scopes } = this.settings;
    const { events } = await this.streams.decide(
      principals,
      id,
      { ...author, principalId: id },
      (stored) =>
        stored ? grantNewScopes(stored, scopes) : createPrincipal(id, 'owner', scopes, key),
    );
    return events[0]?.type === 'principal.created' ? token : undefined;
  }
}
