import { Injectable } from '@nestjs/common';
import { BEGINNING, Database, EventStore, Reader, type Position } from '#libs/eventing';
import type { EventAddress, EventIndex, Filter, Involvement, Matches } from '#libs/features/audit';
import { involving } from '../call-index/queries';
import { callIndexTable } from '../call-index/projection';
import { Conditions } from '../conditions';
import { eventIndexProjection, eventIndexTable } from './projection';

const ADDRESSES = 'select id as position, stream, revision from throughline.event_index';

@Injectable()
export class EventIndexQueries implements EventIndex {
  constructor(
    private readonly store: EventStore,
    private readonly database: Database,
    private readonly reader: Reader,
  ) {}

  /** One statement reads the rows and their checkpoint, so the two always agree. */
  async after(filter: Filter, position: Position, limit: number): Promise<Matches> {
    const where = conditionsOf(filter).given(position, (it) => `id > ${it}`);
    const [found] = await this.database.query<Matches>(
      `select position as reach,
              to_json(array(
                select found
                from (${ADDRESSES} where ${where.sql} order by id limit ${where.bind(limit)}) as found
              )) as addresses
       from throughline.checkpoints
       where projection = 'event_index'
         and version = ${where.bind(eventIndexProjection.version)}
         and store_id = ${where.bind(this.store.id)}`,
      where.values,
    );
    return found ?? { addresses: [], reach: BEGINNING };
  }

  before(filter: Filter, position: Position | undefined, limit: number): Promise<EventAddress[]> {
    const where = conditionsOf(filter).given(position, (it) => `id < ${it}`);
    return this.reader.query(
      [eventIndexTable],
      `${ADDRESSES} where ${where.sql} order by id desc limit ${where.bind(limit)}`,
      where.values,
    );
  }

  causedBy(involvement: Involvement, after: Position, limit: number): Promise<EventAddress[]> {
    const where = new Conditions()
      .given(after, (it) => `id > ${it}`)
      .given(involvement.since?.getTime(), (it) => `at >= ${it}`);
    return this.reader.query(
      [eventIndexTable, callIndexTable],
      `${ADDRESSES} where ${where.sql} and actor_id = any (${where.bind(involvement.actorIds)})
       union
       ${ADDRESSES} where ${where.sql} and call_id in (
         select id from throughline.call_index where ${involving(involvement, where)}
       )
       order by position
       limit ${where.bind(limit)}`,
      where.values,
    );
  }
}

function conditionsOf(filter: Filter): Conditions {
  const { selection, principalId, sessionId, deviceId, actorIds, since, until } = filter;
  const where = new Conditions();
  return where
    .given(
      selection?.streams,
      (it) => `stream = any (${it}) or principal_id = any (${where.bind(selection?.principals)})`,
    )
    .given(principalId, (it) => `principal_id = ${it}`)
    .given(sessionId && `session-${sessionId}`, (it) => `stream = ${it}`)
    .given(deviceId, (it) => `actor_id = ${it} or device_id = ${it}`)
    .given(actorIds, (it) => `actor_id = any (${it})`)
    .named('type', filter.types)
    .tools(filter.tools)
    .given(since?.getTime(), (it) => `at >= ${it}`)
    .given(until?.getTime(), (it) => `at <= ${it}`);
}
