import { Injectable } from '@nestjs/common';
import { Invalid, Streams } from '#libs/eventing';
import { AgentVersions, type AgentRef } from '#libs/sessions';
import { agents, type AgentDefinition } from './agent';

const NAME = /^[a-z0-9_-]{1,64}$/;

@Injectable()
export class AgentDirectory extends AgentVersions {
  constructor(private readonly streams: Streams) {
    super();
  }

  async latest(name: string): Promise<AgentRef> {
    const versions = NAME.test(name) ? (await this.streams.load(agents, name)).state : undefined;
    if (!versions) throw new Invalid(`agent ${JSON.stringify(name)} is not the name of an agent.`);
    return { name, version: versions.length };
  }

  async definitionOf({ name, version }: AgentRef): Promise<AgentDefinition> {
    const definition = (await this.streams.load(agents, name)).state?.[version - 1];
    if (!definition) throw new Error(`The log lacks version ${version} of the agent ${name}.`);
    return definition;
  }
}
