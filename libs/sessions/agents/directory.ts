import { Injectable } from '@nestjs/common';
import { AGENT_NAME, Invalid, MissingFromLog, type AgentRef, type Opening } from '#libs/contracts';
import { Policy, assertModeAllowed, type AgentProfile } from '#libs/engine';
import { Streams } from '#libs/eventing';
import { Limits } from '#libs/settings';
import { agents, type AgentVersion } from './agent';

export type Terms = Pick<Opening, 'agent' | 'mode' | 'onDeviceOffline'>;
export type SessionChoices = Partial<Omit<Terms, 'agent'> & { readonly agent: string }>;

@Injectable()
export class AgentDirectory {
  /** A version never changes, so this cache is never stale. */
  private readonly known = new Map<string, readonly AgentVersion[]>();

  constructor(
    private readonly streams: Streams,
    private readonly limits: Limits,
    private readonly policy: Policy,
  ) {}

  /** Returns the oldest version first, and no versions for an unknown name. */
  async versionsOf(name: string): Promise<readonly AgentVersion[]> {
    const agent = AGENT_NAME.test(name) ? (await this.streams.load(agents, name)).state : undefined;
    if (agent) this.known.set(name, agent.versions);
    return agent?.versions ?? [];
  }

  async latest(name: string): Promise<AgentRef> {
    const { length: version } = await this.versionsOf(name);
    if (version === 0)
      throw new Invalid(`agent ${JSON.stringify(name)} is not the name of an agent.`);
    return { name, version };
  }

  async versionOf({ name, version }: AgentRef): Promise<AgentVersion> {
    const found = this.known.get(name)?.[version - 1] ?? (await this.versionsOf(name))[version - 1];
    if (!found) throw new MissingFromLog(`version ${version} of the agent ${name}`);
    return found;
  }

  async profileOf(agent: AgentRef): Promise<AgentProfile> {
    const { definition } = await this.versionOf(agent);
    const { tools = ['*'], clearance = null, delegates = [], mode, onDeviceOffline } = definition;
    const limits = {
      steps: definition.limits?.stepsPerRun ?? this.limits.stepsPerRun,
      toolCalls: definition.limits?.toolCallsPerRun ?? this.limits.toolCallsPerRun,
    };
    return { tools, clearance, delegates, mode, onDeviceOffline, limits };
  }

  /** Returns the terms on which a session would open now. The agent supplies the defaults. */
  async termsFor(choices: SessionChoices): Promise<Terms> {
    const agent = await this.latest(choices.agent ?? 'default');
    const profile = await this.profileOf(agent);
    const mode = choices.mode ?? profile.mode ?? 'ask';
    const onDeviceOffline = choices.onDeviceOffline ?? profile.onDeviceOffline ?? 'wait';
    assertModeAllowed(this.policy, mode);
    return { agent, mode, onDeviceOffline };
  }
}
