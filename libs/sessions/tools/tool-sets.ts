import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import {
  MissingFromLog,
  TOOL_SET_STREAM,
  commonScopes,
  type Pin,
  type Scope,
  type Tool,
  type ToolOffer,
  type ToolSetEvent,
  type ToolView,
} from '#libs/contracts';
import {
  Policy,
  builtInTools,
  classified,
  deviceTool,
  isShared,
  matchesAny,
  type Session,
} from '#libs/engine';
import { Catalogue, Leases, Streams, type Aggregate } from '#libs/eventing';
import type { Grant } from '#libs/identity';
import { digestOf, jsonBytes } from '#libs/platform/json';
import { AgentDirectory } from '../agents/directory';
import { McpServers } from './mcp-servers';

/** A device that has been away for longer is more likely gone than asleep. */
const LONGEST_SLEEP_MS = 30 * 24 * 60 * 60 * 1000;

export const toolSets: Aggregate<readonly Tool[], ToolSetEvent> = {
  category: 'toolset',
  foldVersion: 1,
  events: new Catalogue(TOOL_SET_STREAM),
  evolve: (_, { data }) => data.tools,
};

export interface OfferingDevice {
  readonly id: string;
  readonly slug: string;
  /** These are the device's effective scopes. */
  readonly scopes: readonly Scope[];
  readonly tools: readonly ToolOffer[];
  readonly isAttached: boolean;
  readonly lastSeenAt: string | null;
}

/** Lists a principal's active devices in a stable order, as the same array until they change. */
export abstract class DeviceOffers {
  abstract of(principalId: string): Promise<readonly OfferingDevice[]>;
}

interface PinTerms extends Pick<Session, 'onDeviceOffline'> {
  readonly isForProgram?: boolean;
  readonly isShared?: boolean;
}

@Injectable()
export class ToolSets {
  /** A tool set never changes, so a cached one needs no check of the store. */
  private readonly known = new LRUCache<string, readonly Tool[]>({
    maxSize: 32 * 1024 * 1024,
    sizeCalculation: jsonBytes,
  });

  /** Caches the last pin for each list of devices, since its digest is costly to compute. */
  private readonly latest = new WeakMap<object, { inputs: readonly unknown[]; id: string }>();

  constructor(
    private readonly streams: Streams,
    private readonly offers: DeviceOffers,
    private readonly servers: McpServers,
    private readonly agents: AgentDirectory,
    private readonly leases: Leases,
    private readonly policy: Policy,
  ) {}

  /** Stores the set of tools that the opener may be offered now, and returns its id. */
  async pin(opener: Grant, terms: PinTerms | Promise<PinTerms>): Promise<string> {
    const { principalId } = opener.credential;
    const [{ onDeviceOffline, isForProgram, isShared: shared }, devices, served] =
      await Promise.all([terms, this.offers.of(principalId), this.servers.discover(opener.scopes)]);
    const lending = devices.filter(
      (device) => device.isAttached || (onDeviceOffline === 'wait' && isAsleep(device)),
    );
    const lenders = lending.map(({ id }) => id).join();
    const inputs = [opener.scopes.join(), lenders, isForProgram, shared, ...served];
    const latest = this.latest.get(devices);
    if (latest && isDeepStrictEqual(latest.inputs, inputs)) return latest.id;

    const builtIn = builtInTools().filter(({ alwaysAsks }) => !alwaysAsks || isForProgram);
    const tools = [
      ...[...builtIn, ...served].filter(this.within(opener.scopes)),
      ...lending.flatMap((device) => this.lentTo(opener, device)),
    ].filter(({ personal }) => !(personal && shared));

    const id = digestOf({ principalId, tools });
    if (!this.known.has(id)) {
      const author = { actor: this.leases.actor, principalId, correlationId: null };
      await this.streams.decide(toolSets, id, author, (stored): ToolSetEvent[] =>
        stored ? [] : [{ type: 'toolset.pinned', data: { tools } }],
      );
    }
    this.latest.set(devices, { inputs, id });
    return id;
  }

  /** Returns the tools as this node's policy classifies them. */
  async read(id: string): Promise<readonly Tool[]> {
    const known = this.known.get(id);
    if (known) return known;
    const { state: pinned } = await this.streams.load(toolSets, id);
    if (!pinned) throw new MissingFromLog(`the tool set ${id}`);
    const tools = pinned.map((tool) => classified(tool, this.policy));
    this.known.set(id, tools);
    return tools;
  }

  /** Returns the tools of the set that the agent enables. */
  async describe({ toolSetId, agent }: Pick<Session, 'toolSetId' | 'agent'>): Promise<ToolView[]> {
    const [tools, profile] = await Promise.all([
      this.read(toolSetId),
      this.agents.profileOf(agent),
    ]);
    return tools
      .filter(({ name }) => matchesAny(profile.tools, name))
      .map(({ name, description, inputSchema, effect, idempotent, device }) => ({
        name,
        description,
        inputSchema,
        effect,
        idempotent,
        deviceId: device?.id ?? null,
      }));
  }

  /** Returns the slugs of the sleeping devices that lend tools: all, or only those in the set. */
  async asleep({ toolSetId, principalId }: Session, among: 'all' | 'pinned'): Promise<string[]> {
    const [pinned, devices] = await Promise.all([
      this.read(toolSetId),
      this.offers.of(principalId),
    ]);
    const pinnedIds = new Set(pinned.map(({ device }) => device?.id));
    return devices
      .filter(
        (it) => pinnedIds.has(it.id) || (among === 'all' && it.tools.length > 0 && isAsleep(it)),
      )
      .flatMap(({ slug, isAttached }) => (isAttached ? [] : slug));
  }

  /** Returns the session's tools, and what a refresh by this viewer would add. */
  async compare(session: Session, viewer: Grant): Promise<Pin> {
    const [pinned, profile, devices] = await Promise.all([
      this.read(session.toolSetId),
      this.agents.profileOf(session.agent),
      this.offers.of(viewer.credential.principalId),
    ]);
    const bindingOf = ({ device }: Tool): string => `${device?.id ?? ''} ${device?.contract ?? ''}`;
    const bindings = new Set(pinned.map(bindingOf));
    const attached = devices.filter(({ isAttached }) => isAttached);
    const unseenDevices = attached.flatMap((device) => {
      const unseen = this.lentTo(viewer, device).filter(
        (tool) => !bindings.has(bindingOf(tool)) && !(tool.personal && isShared(session)),
      );
      const tools = unseen
        .map(({ name }) => name)
        .filter((name) => matchesAny(profile.tools, name));
      return tools.length > 0 ? { id: device.id, slug: device.slug, tools } : [];
    });
    return { tools: await this.describe(session), unseenDevices };
  }

  private lentTo(opener: Grant, device: OfferingDevice): Tool[] {
    return device.tools
      .map((offer) => deviceTool(device, offer))
      .filter(this.within(commonScopes(opener.scopes, device.scopes)));
  }

  private within(scopes: readonly Scope[]): (tool: Tool) => boolean {
    return (tool) =>
      classified(tool, this.policy).requiredScopes.every((scope) => scopes.includes(scope));
  }
}

function isAsleep({ isAttached, lastSeenAt }: OfferingDevice): boolean {
  return (
    !isAttached && lastSeenAt !== null && Date.now() - Date.parse(lastSeenAt) < LONGEST_SLEEP_MS
  );
}
