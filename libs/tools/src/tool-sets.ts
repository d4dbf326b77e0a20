import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Catalogue } from '#libs/event-store';
import { Leases, Streams, type Aggregate } from '#libs/eventing';
import type { Grant } from '#libs/identity';
import { digestOf, jsonBytes } from '#libs/json';
import type { OfflineChoice, Scope, ToolOffer, ToolView } from '#libs/protocol';
import { ToolPinning } from '#libs/sessions';
import { BUILT_INS } from './built-ins';
import { deviceTool, type Tool } from './tool';

export interface ToolSetEvent {
  type: 'toolset.pinned';
  data: { tools: readonly Tool[] };
}

/** A stream of one event, named by its digest, which any number of sessions refer to. */
export const toolSets: Aggregate<readonly Tool[], ToolSetEvent> = {
  category: 'toolset',
  foldVersion: 1,
  events: new Catalogue<ToolSetEvent>({ 'toolset.pinned': [] }),
  evolve: (_, { data }) => data.tools,
};

export interface OfferingDevice {
  readonly id: string;
  readonly slug: string;
  /** Effective. */
  readonly scopes: readonly Scope[];
  readonly tools: readonly ToolOffer[];
}

/** Which of a principal's active devices offer tools, in a stable order. */
export abstract class DeviceOffers {
  abstract of(principalId: string, which: 'attached' | 'all'): Promise<OfferingDevice[]>;
}

@Injectable()
export class ToolSets extends ToolPinning {
  /** A set never changes, so what is here needs no check of the store. */
  private readonly known = new LRUCache<string, readonly Tool[]>({
    maxSize: 32 * 1024 * 1024,
    sizeCalculation: jsonBytes,
  });

  constructor(
    private readonly streams: Streams,
    private readonly offers: DeviceOffers,
    private readonly leases: Leases,
  ) {
    super();
  }

  async pin(opener: Grant, onDeviceOffline: OfflineChoice): Promise<string> {
    const { principalId } = opener.credential;
    const devices = await this.offers.of(
      principalId,
      onDeviceOffline === 'wait' ? 'all' : 'attached',
    );
    const tools = [
      ...[...BUILT_INS.values()].map(({ tool }) => tool),
      ...devices.flatMap((device) =>
        device.tools.map((offer) => deviceTool(device, offer)).filter(within(device.scopes)),
      ),
    ].filter(within(opener.scopes));

    const id = digestOf({ principalId, tools });
    if (!this.known.has(id)) {
      const author = { actor: this.leases.actor, principalId, correlationId: null };
      await this.streams.decide(toolSets, id, author, (stored): ToolSetEvent[] =>
        stored ? [] : [{ type: 'toolset.pinned', data: { tools } }],
      );
    }
    return id;
  }

  async read(id: string): Promise<readonly Tool[]> {
    const known = this.known.get(id);
    if (known) return known;
    const { state: tools } = await this.streams.load(toolSets, id);
    if (!tools) throw new Error(`The log lacks the tool set ${id}.`);
    this.known.set(id, tools);
    return tools;
  }

  async describe(id: string): Promise<ToolView[]> {
    return (await this.read(id)).map(
      ({ name, description, inputSchema, effect, idempotent, device }) => ({
        name,
        description,
        inputSchema,
        effect,
        idempotent,
        deviceId: device?.id ?? null,
      }),
    );
  }
}

function within(scopes: readonly Scope[]): (tool: Tool) => boolean {
  return ({ requiredScopes }) => requiredScopes.every((scope) => scopes.includes(scope));
}
