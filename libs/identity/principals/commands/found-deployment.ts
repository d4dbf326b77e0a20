import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { Leases, Streams } from '#libs/eventing';
import { DeploymentKey, Settings } from '#libs/settings';
import {
  DEPLOYMENT_ID,
  assertFoundedWith,
  deployments,
  type Deployment,
  type DeploymentEvent,
} from '../deployment';
import { newId } from '../ids';
import { FOUNDER_ROLES, mintKey } from '../keys';
import { createPrincipal, grantNewScopes, principals } from '../principal';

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
