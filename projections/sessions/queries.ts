import { SessionView, type SessionChoice } from '#libs/contracts';
import type { PageRequest } from '#libs/eventing';
import { checkedId, type Grant } from '#libs/identity';
import { GetRow, ListRows } from '../row-queries';
import { sessionsTable } from './projection';
import { sessionsVisibleTo } from './visibility';

const FIELDS = sessionsTable.fieldsOf(SessionView);

/** Each entry selects the sessions of one list. */
const LISTS = {
  person: 'via is null',
  programs: 'via is not null',
  conversations: 'via is null and parent_run_id is null and has_spoken',
};

const IS_LATEST_OF_FAMILY = `not exists (
  select from throughline.sessions as other
  where other.family_id = sessions.family_id
    and (other.has_spoken, other.spoken_position) > (sessions.has_spoken, sessions.spoken_position)
)`;

/** This orders the members of a family, as `IS_LATEST_OF_FAMILY` does. */
export const LATEST_FIRST = 'has_spoken desc, spoken_position desc';

/** Returns the condition for the kind of session that is chosen. A family may have any kind. */
export function kindIn({ of, familyId }: SessionChoice): string {
  return familyId !== undefined && !of ? 'true' : LISTS[of ?? 'person'];
}

export function isOnePerFamily({ of, forks }: SessionChoice): boolean {
  return forks ? forks === 'latest' : of === 'conversations';
}

export class ListSessions extends ListRows<SessionView> {
  constructor(viewer: Grant, page: PageRequest, choice: SessionChoice = {}) {
    const { order, archived = null, familyId = null } = choice;
    const visible = sessionsVisibleTo(viewer);
    super(page, 'newest first', {
      tables: [sessionsTable],
      text: `select ${order === 'spoken' ? 'spoken_position' : 'position'} as position, ${FIELDS}
             from throughline.sessions
             where principal_id = $1
               and ${kindIn(choice)}
               and ${isOnePerFamily(choice) ? IS_LATEST_OF_FAMILY : 'true'}
               and ${visible.on('id', '$2')}
               and ($3::boolean is null or archived = $3)
               and ($4::text is null or family_id = $4)`,
      values: [viewer.credential.principalId, visible.value, archived, familyId],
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
