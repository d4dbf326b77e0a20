import { Injectable } from '@nestjs/common';
import { SessionView } from '#libs/contracts';
import { Reader, type Listing, type PageRequest } from '#libs/eventing';
import type { Hit, SessionIndex, SessionSearch } from '#libs/features/search';
import { memoriesTable } from '../memories/projection';
import { quotesTable } from '../quotes/projection';
import { quotingFrom } from '../quotes/quoting';
import { ranked, rankingValues } from '../ranking';
import { messageWordsTable } from './message-words';
import { sessionsTable } from './projection';
import { LATEST_FIRST, isOnePerFamily, kindIn } from './queries';

const ORDERS = {
  best: 'score desc, spoken_position desc',
  opened: 'position desc',
  spoken: 'spoken_position desc',
};

/** The list shows a family by its latest member, so that one says whether the family is archived. */
const IS_FAMILY_ARCHIVED = `(
  select archived from throughline.sessions as member
  where member.family_id = sessions.family_id
  order by ${LATEST_FIRST} limit 1
)`;

const GIVEN_SOMETHING_FORGOTTEN = `
  select member.id
  from throughline.quotes
  join throughline.sessions as member on member.id = quotes.session_id
  where member.principal_id = $1
    and not exists (select from throughline.memories where memories.id = memory_id)`;

const QUOTES_NOTHING_FORGOTTEN = `family_id not in (
  ${quotingFrom(GIVEN_SOMETHING_FORGOTTEN)}
  select member.family_id from quoting join throughline.sessions as member using (id)
)`;

type Row = SessionView & Omit<Hit, 'session'> & { readonly rank: number };

@Injectable()
export class SessionSearchQueries implements SessionIndex {
  constructor(private readonly reader: Reader) {}

  /** Every new message shifts all scores a little, so a cursor counts results and holds no score. */
  async find(search: SessionSearch, page: PageRequest): Promise<Listing<Hit>> {
    const { principalId, sharedDeviceId = null, probes, choice, skipsForgotten } = search;
    const { order = 'best', archived = null, familyId = null } = choice;
    const pager = this.reader.pager(JSON.stringify(['search', order, probes]), page);
    const unit = isOnePerFamily(choice) ? 'family_id' : 'sessions.id';
    const rows = await this.reader.query<Row>(
      [messageWordsTable, sessionsTable, ...(skipsForgotten ? [quotesTable, memoriesTable] : [])],
      `with ${ranked(messageWordsTable.qualifiedName, 'session_id')},
       parts as (
         (select distinct on (session_id) session_id, id, score
          from scores order by session_id, score desc, id)
         union all
         -- Beside its best piece, a session scores for each word that it has anywhere.
         select session_id, null, max(points) from matches group by session_id, subject
       ), found as (
         select session_id, sum(score) as score, max(id) as piece_id,
                max(score) filter (where id is not null) as piece_score
         from parts group by session_id having max(id) is not null
       ), chosen as (
         select distinct on (${unit}) session_id, piece_id, score, position, spoken_position
         -- Without the offset, a table that is not yet analysed is joined row by row with all that was found.
         from found, lateral (select * from throughline.sessions where id = session_id offset 0) as sessions
         where ${kindIn(choice)}
           and ${skipsForgotten ? QUOTES_NOTHING_FORGOTTEN : 'true'}
           and ($5::text is null or shared_device_id = $5)
           and ($6::boolean is null or $6 = ${isOnePerFamily(choice) ? IS_FAMILY_ARCHIVED : 'archived'})
           and ($7::text is null or family_id = $7)
         order by ${unit}, piece_score desc, ${LATEST_FIRST}
       ), page as (
         select *, (row_number() over (order by ${ORDERS[order]}))::integer as rank
         from chosen order by rank offset $8 limit $9
       )
       select ${sessionsTable.fieldsOf(SessionView)}, rank, score,
              title.revision as "titleRevision",
              json_build_object(
                'revision', piece.revision,
                'isTitle', piece.is_title,
                'span', array[piece.text_start, piece.text_end]
              ) as piece
       from page
       join throughline.sessions on sessions.id = page.session_id
       join throughline.message_words as piece on piece.id = piece_id
       left join throughline.message_words as title on title.id = sessions.id || '.title'
       order by rank`,
      [
        ...rankingValues(principalId, probes),
        ...[sharedDeviceId, archived, familyId, pager.after ?? 0, pager.limit + 1],
      ],
    );
    return pager.take(
      rows,
      ({ rank }) => rank,
      ({ rank: _, score, piece, titleRevision, ...session }) => ({
        session,
        score,
        piece,
        titleRevision,
      }),
    );
  }
}
