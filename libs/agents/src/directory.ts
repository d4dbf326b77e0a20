import { Injectable } from '@nestjs/common';
import { Invalid, Streams } from '#libs/eventing';
import type { Permit } from '#libs/policy';
import { AgentVersions, type AgentRef } from '#libs/sessions';
import { agents, type AgentDefinition, type AgentVersionList } from './agent';

const NAME = /^[a-z0-9_-]{1,64}$/;

@Injectable()
export class AgentDirectory extends AgentVersions {
  /** A version never changes, so what is here needs no check of the store. */
  private readonly known = new Map<string, AgentVersionList>();

  constructor(private readonly streams: Streams) {
    super();
  }

  async latest(name: string): Promise<AgentRef> {
    const versions = NAME.test(name) ? (await this.streams.load(agents, name)).state : undefined;
    if (!versions) throw new Invalid(`agent ${JSON.stringify(name)} is not the name of an agent.`);
    return { name, version: versions.length };
  }

  async permitOf(agent: AgentRef): Promise<Permit> {
    const { tools = ['*'], clearance = null } = await this.definitionOf(agent);
    return { tools, clearance };
  }

  async definitionOf({ name, version }: AgentRef): Promise<AgentDefinition> {
    if (!this.known.get(name)?.[version - 1])
      this.known.set(name, (await this.streams.load(agents, name)).state ?? []);
    const definition = this.known.get(name)?.[version - 1];
    if (!definition) throw new Error(`The log lacks version ${version} of the agent ${name}.`);
    return definition;
  }
}
