import type { ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { Link } from 'wouter';
import { Speaker } from '../parts/origin';
import { Time } from '../parts/time';

type Stored = Schemas['Memory'] | Schemas['Passage'] | Schemas['Artifact'];

export function Source({ of: { origin, sessionId, storedAt } }: { of: Stored }): ReactNode {
  return (
    <small>
      From <Speaker of={origin} />
      {sessionId && (
        <>
          , in <Link href={`/sessions/${sessionId}`}>a conversation</Link>
        </>
      )}
      , <Time at={storedAt} />
    </small>
  );
}
