import { SessionView } from '#libs/contracts';
import type { PageRequest } from '#libs/eventing';
import { checkedId, type Grant } from '#libs/identity';
import { GetRow, ListRows } from '../row-queries';
import { sessionsTable } from './projection';
import { sessionsVisibleTo } from './visibility';

const FIELDS = sessionsTable.fieldsOf(SessionView);

interface SessionChoice {
  /** `programs` selects the sessions that programs have opened for their own requests. */
  readonly of?: 'person' | 'programs';
  readonly order?: 'opened' | 'spoken';
}

export class ListSessions extends ListRows<SessionView> {
  constructor(viewer: Grant, page: PageRequest, { of, order = 'opened' }: SessionChoice = {}) {
    const visible = sessionsVisibleTo(viewer);
    super(page, 'newest first', {
      tables: [sessionsTable],
      ordering: order,
      text: `select ${order === 'spoken' ? 'spoken_position' : 'position'} as position, ${FIELDS}
             from throughline.sessions
             where principal_id = $1 and via is ${of === 'programs' ? 'not null' : 'null'}
               and ${visible.on('id', '$2')}`,
      values: [viewer.credential.principalId, visible.value],
    });
  }
}

export class GetSession extends GetRow<SessionView> {
  constructor(principalId: string, sessionId: string) {
    super('session', {
      tables: [sessionsTable],
      text: `select ${FIELDS} from throughline.sessions where id = $1 and principal_id = $2`,
      values: [checkedId(sessionId, 'session'), principalId],
    });
  }
}
