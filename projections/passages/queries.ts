import { Injectable } from '@nestjs/common';
import type { Passage } from '#libs/contracts';
import { Reader } from '#libs/eventing';
import type { MemoryIndex, Search } from '#libs/features/memory';
import { probesFor } from '#libs/platform/search';
import { artifactsTable } from '../artifacts/projection';
import { memoriesTable } from '../memories/projection';
import { quotesTable } from '../quotes/projection';
import { quotingFrom } from '../quotes/quoting';
import { ranked, rankingValues } from '../ranking';
import { sessionsTable } from '../sessions/projection';
import { passagesTable } from './projection';

@Injectable()
export class PassageQueries implements MemoryIndex {
  constructor(private readonly reader: Reader) {}

  async search(principalId: string, { query, limit, manner }: Search): Promise<Passage[]> {
    const probes = probesFor(query, manner);
    if (probes.length === 0) return [];
    const isUnasked = manner === 'unasked';
    return this.reader[isUnasked ? 'queryAsItStands' : 'query'](
      [passagesTable, memoriesTable],
      `with ${ranked(passagesTable.qualifiedName, 'memory_id', isUnasked ? 'not is_tainted' : 'true')},
       best as (
         select id, score / 1e6 as score
         from scores
         -- An index that is behind still holds forgotten passages, which must not crowd out others.
         where memory_id in (select id from throughline.memories where principal_id = $1)
         order by score desc, id
         limit $5
       )
       select memories.id, kind, title, trust, origin, session_id as "sessionId",
              stored_at as "storedAt", extracted_from as "extractedFrom",
              heading, line, passages.text, score
       from best
       join throughline.passages using (id)
       join throughline.memories on memories.id = memory_id
       order by score desc, position desc, line`,
      [...rankingValues(principalId, probes), limit],
    );
  }

  sessionsQuoting(memoryId: string): Promise<string[]> {
    return this.reader.ids(
      // The query also waits for the last two tables, so that a forgotten text has left them.
      [quotesTable, sessionsTable, passagesTable, memoriesTable],
      `${quotingFrom('select session_id from throughline.quotes where memory_id = $1')}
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
