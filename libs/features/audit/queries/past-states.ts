import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import {
  Invalid,
  NotFound,
  commonScopes,
  type PastDevice,
  type PastSession,
  type Scope,
} from '#libs/contracts';
import { openCalls, type Run } from '#libs/engine';
import {
  EventStore,
  Streams,
  eventsOf,
  streamOf,
  type Aggregate,
  type DomainEvent,
  type Envelope,
  type Recorded,
} from '#libs/eventing';
import { checkedId, devices, principals } from '#libs/identity';
import { sessions, toolSets } from '#libs/sessions';

/** If neither field is given, this means the present. */
export interface PointInTime {
  readonly revision?: number;
  readonly at?: Date;
}

export class GetPastSession extends Query<PastSession> {
  constructor(
    readonly id: string,
    readonly when: PointInTime,
  ) {
    super();
  }
}

@QueryHandler(GetPastSession)
export class GetPastSessionHandler implements IQueryHandler<GetPastSession> {
  constructor(
    private readonly store: EventStore,
    private readonly streams: Streams,
  ) {}

  async execute({ id, when }: GetPastSession): Promise<PastSession> {
    let title: string | null = null;
    let messages = 0;
    const { state, last } = await foldUntil(this.store, sessions, id, when, ({ type, data }) => {
      if (type === 'session.opened') title = data.title;
      if (type === 'session.changed') title = data.title ?? title;
      if (type === 'message.added') messages += 1;
    });
    const moment = { id, principalId: last.principalId, revision: last.revision, at: last.at };
    if (!state) return { ...moment, deleted: true };
    const { agent, mode, tainted, run } = state;
    // An export of a single session lacks its tool set.
    const { state: pinned } = await this.streams.load(toolSets, state.toolSetId);
    return {
      ...moment,
      deleted: false,
      title,
      agent: agent.name,
      agentVersion: agent.version,
      mode,
      tainted,
      tools: pinned?.map(({ name }) => name),
      messages,
      activeRun: run && viewOf(run),
    };
  }
}

function viewOf(run: Run): PastSession['activeRun'] {
  return {
    id: run.id,
    status: run.status,
    waitsFor: run.suspension?.kind ?? null,
    scopes: run.stamp,
    openCalls: openCalls(run).map(({ id }) => id),
    pendingApprovals: run.approvals.flatMap(({ id, status }) => (status === 'pending' ? id : [])),
  };
}

export class GetPastDevice extends Query<PastDevice> {
  constructor(
    readonly id: string,
    readonly when: PointInTime,
  ) {
    super();
  }
}

@QueryHandler(GetPastDevice)
export class GetPastDeviceHandler implements IQueryHandler<GetPastDevice> {
  constructor(private readonly store: EventStore) {}

  async execute({ id, when }: GetPastDevice): Promise<PastDevice> {
    let name = '';
    let tools: string[] = [];
    const { state, last } = await foldUntil(this.store, devices, id, when, ({ type, data }) => {
      if (type === 'device.registered') name = data.name;
      if (type === 'device.attached') tools = data.tools?.map((tool) => tool.name) ?? tools;
    });
    if (!state) throw new NotFound('device');
    const { principalId, slug, revoked, link, manager, roles, scopes } = state;
    const ceiling = await this.ceilingOf(principalId, (event) =>
      when.revision === undefined
        ? !when.at || new Date(event.at) <= when.at
        : event.position < last.position,
    );
    return {
      id,
      principalId,
      revision: last.revision,
      at: last.at,
      name,
      slug,
      status: revoked ? 'revoked' : 'active',
      presence: link ? 'online' : 'offline',
      manager,
      roles,
      scopes,
      effectiveScopes: revoked ? [] : commonScopes(scopes, ceiling),
      tools: revoked ? [] : tools,
    };
  }

  private async ceilingOf(
    principalId: string,
    counts: (event: Envelope) => boolean,
  ): Promise<readonly Scope[]> {
    let scopes: readonly Scope[] = [];
    for await (const envelope of eventsOf(this.store.read(streamOf(principals, principalId)))) {
      if (!counts(envelope)) break;
      const { data } = principals.events.read(envelope) ?? {};
      if (data && 'scopes' in data) scopes = data.scopes;
    }
    return scopes;
  }
}

/** Folds a stream up to a point in time, with the same fold that the core uses for its decisions. */
async function foldUntil<State, E extends DomainEvent>(
  store: EventStore,
  aggregate: Aggregate<State, E>,
  id: string,
  { revision = Infinity, at }: PointInTime,
  onEvent: (event: Recorded<E>) => void,
): Promise<{ state: State | undefined; last: Envelope }> {
  const { category } = aggregate;
  let state: State | undefined;
  let last: Envelope | undefined;
  for await (const envelope of eventsOf(store.read(streamOf(aggregate, checkedId(id, category))))) {
    // An erased stream has only its tombstone, whatever time is asked for.
    if (!last && envelope.revision > 0) return { state, last: envelope };
    if (envelope.revision > revision || (at && new Date(envelope.at) > at)) {
      if (last) return { state, last };
      throw new Invalid(`The ${category} did not exist then. It began at ${envelope.at}.`);
    }
    const event = aggregate.events.read(envelope);
    if (event) {
      state = aggregate.evolve(state, event);
      onEvent(event);
    }
    last = envelope;
  }
  if (!last) throw new NotFound(category);
  if (revision !== Infinity && revision > last.revision)
    throw new Invalid(`The ${category}'s last revision is ${last.revision}.`);
  return { state, last };
}
