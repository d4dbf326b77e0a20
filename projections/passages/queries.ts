import { Injectable } from '@nestjs/common';
import type { Passage } from '#libs/contracts';
import { Reader } from '#libs/eventing';
import type { MemoryIndex, Search } from '#libs/features/memory';
import { termsToFind } from '#libs/platform/text';
import { artifactsTable } from '../artifacts/projection';
import { memoriesTable } from '../memories/projection';
import { quotesTable } from '../quotes/projection';
import { sessionsTable } from '../sessions/projection';
import { passagesTable } from './projection';

@Injectable()
export class PassageQueries implements MemoryIndex {
  constructor(private readonly reader: Reader) {}

  /** A passage matches any of the terms. Rare terms and repeated matches rank it higher. */
  async search(
    principalId: string,
    { query, limit, isUnasked = false }: Search,
  ): Promise<Passage[]> {
    const terms = termsToFind(query, { loosely: !isUnasked });
    if (terms.length === 0) return [];
    return this.reader[isUnasked ? 'queryAsItStands' : 'query'](
      [passagesTable, memoriesTable],
      `with given as (
         select term, plainto_tsquery('english', term) as stem
         from unnest($2::text[]) as term
       ), wanted as materialized (
         -- A word such as "the" has no stem.
         select term, stem || plainto_tsquery('simple', term) as query
         from given
         where numnode(stem) > 0 or not ($4 or exists (select from given where numnode(stem) > 0))
       ), hits as (
         select id, memory_id, ts_rank(words, query, 1) as density,
                count(*) over (partition by term) as holders
         from wanted
         join throughline.passages on words @@ query
         where principal_id = $1 and not ($4 and is_tainted)
       ), everything as materialized (
         select count(*)::float8 as total from throughline.passages where principal_id = $1
       ), best as (
         select id, sum((1 + density) * ln(1 + total / holders)) as score
         from hits, everything
         -- An index that is behind still holds forgotten passages, which must not crowd out others.
         where memory_id in (select id from throughline.memories where principal_id = $1)
         group by id
         order by score desc, id
         limit $3
       )
       select memories.id, kind, title, trust, origin, session_id as "sessionId",
              stored_at as "storedAt", extracted_from as "extractedFrom",
              heading, line, passages.text, score
       from best
       join throughline.passages using (id)
       join throughline.memories on memories.id = memory_id
       order by score desc, position desc, line`,
      [principalId, terms, limit, isUnasked],
    );
  }

  sessionsQuoting(memoryId: string): Promise<string[]> {
    return this.reader.ids(
      // The query also waits for the last two tables, so that a forgotten text has left them.
      [quotesTable, sessionsTable, passagesTable, memoriesTable],
      `with recursive quoting (id) as (
         select session_id from throughline.quotes where memory_id = $1
         union
         -- A parent holds its child's answer. The second part of a run's id is its session's id.
         select parent.id
         from quoting
         join throughline.sessions child using (id)
         join throughline.sessions parent on parent.id = split_part(child.parent_run_id, '_', 2)
       )
       select id from quoting order by id`,
      [memoryId],
    );
  }

  sessionsKeeping(memoryId: string): Promise<string[]> {
    return this.reader.ids(
      [quotesTable, artifactsTable],
      `select distinct session_id as id
       from throughline.quotes
       join throughline.artifacts using (session_id)
       where memory_id = $1`,
      [memoryId],
    );
  }
}
