import { Injectable } from '@nestjs/common';
import { ArtifactView } from '#libs/contracts';
import { Reader, type PageRequest } from '#libs/eventing';
import type { SessionArtifacts } from '#libs/features/artifacts';
import { checkedId, type Grant } from '#libs/identity';
import { ListRows } from '../row-queries';
import { sessionsVisibleTo } from '../sessions/visibility';
import { artifactsTable } from './projection';

export class ListArtifacts extends ListRows<ArtifactView> {
  constructor(viewer: Grant, sessionId: string | undefined, page: PageRequest) {
    const visible = sessionsVisibleTo(viewer);
    super(page, 'newest first', {
      tables: [artifactsTable, ...visible.tables],
      text: `select position, ${artifactsTable.fieldsOf(ArtifactView)}
             from throughline.artifacts
             where principal_id = $1
               and ($2::text is null or session_id = $2)
               and (${visible.on('session_id', '$3')}
                    or session_id is null and origin ->> 'id' = $3 and stored_at >= $4)`,
      values: [
        viewer.credential.principalId,
        sessionId === undefined ? null : checkedId(sessionId, 'session'),
        visible.value,
        viewer.sharedSince ?? null,
      ],
    });
  }
}

@Injectable()
export class ArtifactQueries implements SessionArtifacts {
  constructor(private readonly reader: Reader) {}

  idsOf(sessionId: string): Promise<string[]> {
    return this.reader.ids(
      [artifactsTable],
      'select id from throughline.artifacts where session_id = $1',
      [sessionId],
    );
  }
}
