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
      `select id, title from throughline.sessions
        where principal_id = $1 and parent_run_id is null and via is null and not shared
        order by last_activity_at desc limit $2`,
      [principalId, limit],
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
