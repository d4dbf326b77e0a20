import { Injectable } from '@nestjs/common';
import { Policy } from '#libs/engine';
import {
  Database,
  Eraser,
  EventStore,
  Leases,
  Snapshots,
  Streams,
  UnpurgedErasures,
} from '#libs/eventing';
import { sessionDeletedBy } from '#libs/sessions';
import { erasures, type ErasureEvent } from './aggregates';
import { Sealer } from './sealer';

/** The eraser that all features use. It obeys the policy, and seals and records each erasure. */
@Injectable()
export class AuditedEraser extends Eraser {
  constructor(
    store: EventStore,
    streams: Streams,
    snapshots: Snapshots,
    database: Database,
    policy: Policy,
    sealer: Sealer,
    leases: Leases,
  ) {
    super(store, streams, snapshots, new UnpurgedErasures(database), {
      allowsErasure: policy.definition.deletion !== 'deny',
      seal: () => sealer.seal(),
      async recordFinished(tombstone) {
        const { id: causationId, stream, correlationId } = tombstone;
        const principalId = tombstone.principalId ?? undefined;
        const author = { actor: leases.actor, principalId, correlationId, causationId };
        const sessionId = sessionDeletedBy(tombstone);
        const data = sessionId ? { sessionId } : { stream };
        await streams.decide(erasures, sessionId ?? stream, author, (isFinished): ErasureEvent[] =>
          isFinished ? [] : [{ type: 'erasure.finished', data }],
        );
      },
    });
  }
}
