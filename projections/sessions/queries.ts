import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { NotFound, Reader, type Listing, type PageRequest } from '#libs/eventing';
import { checkedId } from '#libs/identity';
import type { SessionView } from '#libs/protocol';
import { sessionsTable, type SessionRow } from './projection';

export class ListSessions extends Query<Listing<SessionView>> {
  constructor(
    readonly principalId: string,
    readonly page: PageRequest,
  ) {
    super();
  }
}

@QueryHandler(ListSessions)
export class ListSessionsHandler implements IQueryHandler<ListSessions> {
  constructor(private readonly reader: Reader) {}

  execute({ principalId, page }: ListSessions): Promise<Listing<SessionView>> {
    return this.reader.list(
      [sessionsTable],
      page,
      `select ${sessionsTable.fields}
       from throughline.sessions
       where principal_id = $3 and ($1::text is null or position < $1)
       order by position desc
       limit $2`,
      [principalId],
      viewOf,
    );
  }
}

export class GetSession extends Query<SessionView> {
  constructor(
    readonly principalId: string,
    readonly sessionId: string,
  ) {
    super();
  }
}

@QueryHandler(GetSession)
export class GetSessionHandler implements IQueryHandler<GetSession> {
  constructor(private readonly reader: Reader) {}

  async execute({ principalId, sessionId }: GetSession): Promise<SessionView> {
    const [row] = await this.reader.query<SessionRow>(
      [sessionsTable],
      `select ${sessionsTable.fields} from throughline.sessions where id = $1 and principal_id = $2`,
      [checkedId(sessionId, 'session'), principalId],
    );
    if (!row) throw new NotFound('session');
    return viewOf(row);
  }
}

function viewOf({
  principalId: _principalId,
  position: _position,
  ...view
}: SessionRow): SessionView {
  return view;
}
