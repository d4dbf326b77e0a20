import { Injectable } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import { filter, takeUntil, type Observable } from 'rxjs';
import { Forbidden, type Draft } from '#libs/contracts';
import type { Envelope } from '#libs/eventing';
import { Grants, type Grant } from '#libs/identity';
import { FollowSession } from '#libs/sessions';
import type { EventStream } from './event-stream';

/** Follows a session at its reader's pace, for as long as the reader is allowed to read it. */
@Injectable()
export class SessionFollower {
  constructor(
    private readonly queries: QueryBus,
    private readonly grants: Grants,
  ) {}

  async follow(
    reader: Grant,
    sessionId: string,
    fromRevision: number,
    stream: EventStream,
  ): Promise<Observable<Envelope | Draft>> {
    const events = await this.queries.execute(
      new FollowSession(reader.credential.principalId, sessionId, fromRevision, {
        beforeEvent: stream.ready,
        // History is read from the store, which can be ahead of the feed that brings a revocation.
        beforePage: async () => {
          if (!stillReads(reader, await this.grants.of(reader.credential)))
            throw new Forbidden('This credential may no longer read the session.');
        },
      }),
    );
    return events.pipe(takeUntil(this.lossOf(reader)));
  }

  lossOf(reader: Grant): Observable<Grant> {
    return this.grants.watch(reader.credential).pipe(filter((grant) => !stillReads(reader, grant)));
  }
}

/** A device that has become shared must reconnect, so that its access is checked again. */
function stillReads(admitted: Grant, { scopes, sharedSince }: Grant): boolean {
  return scopes.includes('session.read') && sharedSince === admitted.sharedSince;
}
