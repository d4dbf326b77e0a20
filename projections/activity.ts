import { Injectable } from '@nestjs/common';
import { Reader } from '#libs/eventing';
import type { PrincipalActivity, SessionLine } from '#libs/features/surfaces';
import { approvalsTable } from './approvals/projection';
import { sessionsTable } from './sessions/projection';

@Injectable()
export class ActivityQueries implements PrincipalActivity {
  constructor(private readonly reader: Reader) {}

  recentSessions(principalId: string, limit: number): Promise<SessionLine[]> {
    return this.reader.query(
      [sessionsTable],
      `select id, title
         from (select distinct on (family_id) id, title, archived, spoken_position
                 from throughline.sessions
                where principal_id = $1 and parent_run_id is null and via is null
                  and has_spoken and not shared
                order by family_id, spoken_position desc) as latest
        where not archived
        order by spoken_position desc limit $2`,
      [principalId, limit],
    );
  }

  sessionsOfFamily(familyId: string): Promise<string[]> {
    return this.reader.ids(
      [sessionsTable],
      'select id from throughline.sessions where family_id = $1',
      [familyId],
    );
  }

  sessionsAmong(ids: readonly string[]): Promise<SessionLine[]> {
    return this.reader.query(
      [sessionsTable],
      'select id, title from throughline.sessions where id = any ($1)',
      [ids],
    );
  }

  pendingApprovals(principalId: string): Promise<string[]> {
    return this.reader.ids(
      [approvalsTable],
      `select id from throughline.approvals where principal_id = $1 and status = 'pending'`,
      [principalId],
    );
  }
}
