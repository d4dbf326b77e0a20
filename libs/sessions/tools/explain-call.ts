import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { Invalid, type Judgement, type Mode, type Tool } from '#libs/contracts';
import {
  Policy,
  authorize,
  builtInTools,
  classified,
  deviceTool,
  isShared,
  type Session,
} from '#libs/engine';
import { Streams } from '#libs/eventing';
import { Grants, type Grant } from '#libs/identity';
import type { JsonObject } from '#libs/platform/json';
import { AgentDirectory } from '../agents/directory';
import { loadSession } from '../session';
import { McpServers } from './mcp-servers';
import { DeviceOffers, ToolSets } from './tool-sets';

/** Whatever is left out is taken from the session, or else from the defaults of a new one. */
export interface SupposedCall {
  readonly tool: string;
  readonly arguments?: JsonObject;
  readonly sessionId?: string;
  readonly agent?: string;
  readonly mode?: Mode;
  readonly tainted?: boolean;
}

/** Returns what the gate would say if the caller submitted this call now. Nothing is stored or run. */
export class ExplainCall extends Query<Judgement> {
  constructor(
    readonly caller: Grant,
    readonly call: SupposedCall,
  ) {
    super();
  }
}

@QueryHandler(ExplainCall)
export class ExplainCallHandler implements IQueryHandler<ExplainCall> {
  constructor(
    private readonly streams: Streams,
    private readonly toolSets: ToolSets,
    private readonly offers: DeviceOffers,
    private readonly servers: McpServers,
    private readonly agents: AgentDirectory,
    private readonly grants: Grants,
    private readonly policy: Policy,
  ) {}

  async execute({ caller, call }: ExplainCall): Promise<Judgement> {
    const { principalId } = caller.credential;
    const session =
      call.sessionId === undefined
        ? undefined
        : await loadSession(this.streams, principalId, call.sessionId);
    const tool = await this.tool(principalId, session, call.tool);
    const agent =
      call.agent === undefined && session
        ? session.agent
        : await this.agents.latest(call.agent ?? 'default');
    const profile = await this.agents.profileOf(agent);
    const request = {
      tool,
      arguments: call.arguments ?? {},
      agent: profile,
      mode: call.mode ?? session?.mode ?? profile.mode ?? 'ask',
      tainted: call.tainted ?? session?.tainted ?? false,
      shared: session && isShared(session),
      stamp: caller.scopes,
    };
    const executor = tool.device
      ? await this.grants.of({ kind: 'device', id: tool.device.id, principalId })
      : undefined;
    return authorize(this.policy, request, { requesters: [caller], executor }).judgement;
  }

  /** This also finds a tool that no session would be offered, since people ask why it is not. */
  private async tool(
    principalId: string,
    session: Session | undefined,
    name: string,
  ): Promise<Tool> {
    const pinned = session ? await this.toolSets.read(session.toolSetId) : [];
    const known = [
      ...builtInTools(),
      ...(name.startsWith('mcp.') ? await this.servers.discover() : []),
      ...(await this.offers.of(principalId)).flatMap((device) =>
        device.tools.map((offer) => deviceTool(device, offer)),
      ),
    ];
    const tool = [...pinned, ...known].find((it) => it.name === name);
    if (!tool)
      throw new Invalid(
        `tool ${JSON.stringify(name)} is offered by none of your devices, nor by the core.`,
      );
    return classified(tool, this.policy);
  }
}
