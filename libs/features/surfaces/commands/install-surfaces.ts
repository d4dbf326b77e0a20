import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { Invalid } from '#libs/contracts';
import { Leases, Streams } from '#libs/eventing';
import { Registrar, devices, principals } from '#libs/identity';
import { Log } from '#libs/platform/logging';
import { AgentDirectory } from '#libs/sessions';
import { BadSetting, Settings } from '#libs/settings';
import { configuredSurfaces } from '../surface';

/** Runs at every start, and registers each configured surface that is new, with its principal's scopes. */
export class InstallSurfaces extends Command<void> {}

@CommandHandler(InstallSurfaces)
export class InstallSurfacesHandler implements ICommandHandler<InstallSurfaces> {
  constructor(
    private readonly streams: Streams,
    private readonly registrar: Registrar,
    private readonly leases: Leases,
    private readonly settings: Settings,
    private readonly agents: AgentDirectory,
    private readonly log: Log,
  ) {}

  async execute(): Promise<void> {
    const surfaces = await configuredSurfaces(this.settings, this.streams);
    for (const { id, kind, name, principalId, agent } of surfaces) {
      // This is only a warning, because an agent can be published only on a running server.
      await this.agents.latest(agent).catch((error: unknown) => {
        if (!(error instanceof Invalid)) throw error;
        this.log.warn(`surfaces.${kind}.agent is not published yet`, { agent });
      });
      if ((await this.streams.load(devices, id)).state) continue;
      const { state: principal } = await this.streams.load(principals, principalId);
      if (!principal)
        throw new BadSetting(`surfaces.${kind}.principal is not a principal of this deployment.`);
      const author = { actor: this.leases.actor, principalId, correlationId: null };
      const device = { name, kind, scopes: principal.scopes, manager: false, roles: [] };
      // The device's token is discarded, because only this server acts as the surface.
      await this.registrar.enter(author, id, device);
    }
  }
}
