import { equal } from 'node:assert/strict';
import { EventStoreDBClient, NO_STREAM, START, jsonEvent } from '@eventstore/db-client';
import { CLIENTS, inTurns, millisecondsOf, perSecond, range } from '../measure.mjs';
import { DATA, newId } from '../traffic.mjs';
import { ourAppends } from './append.mjs';
import { ourRebuilds } from './rebuild.mjs';
import { ourTurns, turnsPerSecond } from './turn.mjs';

/** Three rows on the server of `EVENTSTORE_URL`, which keeps what they write. */
export default async function eventstoredb(rig) {
  const storage = () => rig.storage({ onEventStoreDb: true });
  const client = EventStoreDBClient.connectionString(process.env.EVENTSTORE_URL);
  rig.atEnd(() => client.dispose());

  async function bareAppends() {
    const writers = range(CLIENTS).map(() => ({ stream: `bench-${newId()}`, revision: NO_STREAM }));
    const write = async (n) => {
      const { stream, revision: expectedRevision } = writers[n];
      const event = jsonEvent({ type: 'note.added', data: DATA });
      writers[n].revision = (
        await client.appendToStream(stream, event, { expectedRevision })
      ).nextExpectedRevision;
    };
    return perSecond(rig, write, (count) =>
      equal(
        writers.reduce((sum, { revision }) => sum + Number(revision) + 1, 0),
        count,
      ),
    );
  }

  const [appends, bare] = await rig.scope(async () => {
    const log = await storage();
    return inTurns(rig, [() => ourAppends(rig, log), bareAppends]);
  });

  const [rebuilds, reads] = await rig.scope(async () => {
    let fromPosition = START;
    for await (const { event } of client.readAll({
      direction: 'backwards',
      fromPosition: 'end',
      maxCount: 1,
    }))
      fromPosition = event.position;
    const { events, rebuild } = await ourRebuilds(rig, await storage());
    async function bareReads() {
      let count = 0;
      const ms = await millisecondsOf(async () => {
        for await (const { event } of client.readAll({ fromPosition, maxCount: events.length }))
          count += event ? 1 : 0;
      });
      equal(count, events.length);
      return (count * 1000) / ms;
    }
    return inTurns(rig, [rebuild, bareReads]);
  });

  const servers = [await ourTurns(rig, await storage()), await ourTurns(rig, await rig.storage())];
  const [turns, turnsOnPostgres] = await inTurns(
    rig,
    servers.map((server) => () => turnsPerSecond(rig, server)),
  );
  return {
    ratio: appends / bare,
    otherRatios: { eventstoredbTurn: turns / turnsOnPostgres },
    figures: {
      'appends/s': appends,
      'appends/s, the bare client': bare,
      'events/s rebuilt': rebuilds,
      'events/s read, the bare client': reads,
      'turns/s': turns,
      'turns/s, on PostgreSQL': turnsOnPostgres,
    },
  };
}
