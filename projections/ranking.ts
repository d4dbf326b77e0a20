// Memories and conversations are searched alike. Each has a table with a row for each piece of text.
import { FINDING_WEIGHT, type Probe } from '#libs/platform/search';

/** A piece of this many words counts half, since a long text holds more words by chance. */
const HALVING_SIZE = 600;

/** The keys bypass PostgreSQL's parser and dictionaries, which differ with its version and locale. */
export const WORDS_COLUMN = `words tsvector generated always as
  (array_to_tsvector(string_to_array(terms, ' '))) stored`;

/** Each probe reads all of the index's pending list, so we keep that short. */
export const WORDS_INDEX = 'using gin (words) with (gin_pending_list_limit = 256)';

/** Returns the values of the parameters $1 to $4 of `ranked`. */
export function rankingValues(principalId: string, probes: readonly Probe[]): unknown[] {
  const subjects = probes.map(({ subject }) => subject);
  return [
    principalId,
    subjects.map((subject) => subjects.indexOf(subject)),
    probes.map(({ weight }) => weight),
    probes.map((probe) => {
      // A piece is read once for each subject, by the closest probe that it matches.
      const closer = probes.filter(
        (it) => it.subject === probe.subject && it.weight > probe.weight,
      );
      return [probe, ...closer].map(tsqueryOf).join(' & !');
    }),
  ];
}

function tsqueryOf({ keys, isPrefix }: Probe): string {
  return `(${keys.map((key) => `'${key}'${isPrefix ? ':*' : ''}`).join(' | ')})`;
}

/**
 * Returns the start of a `with` clause. `matches` has the points of each piece for each word of the
 * query, and `scores` has their sum for each piece that is found. Both keep the `owner` column.
 * Points are whole numbers, so that equal texts get equal sums in any order.
 */
export function ranked(table: string, owner: string, condition = 'true'): string {
  return `
    hits as (
      -- A looser match of a word never counts as rarer than a closer one.
      select id, ${owner}, size, subject, weight,
             count(*) over (partition by subject order by weight desc) as holders
      from unnest($2::integer[], $3::float8[], $4::tsquery[]) as probe (subject, weight, query),
           -- The offset keeps the planner from testing each of the principal's rows for each probe.
           lateral (select * from ${table} where words @@ query offset 0) as piece
      where principal_id = $1 and ${condition}
    ), everything as materialized (
      select count(*)::float8 as total from ${table} where principal_id = $1
    ), matches as (
      select id, ${owner}, subject, weight,
             round(1e6 * weight * ln(1 + total / holders) / (1 + size / ${HALVING_SIZE}::float8)) as points
      from hits, everything
    ), scores as (
      select id, ${owner}, sum(points) as score
      from matches
      group by id, ${owner}
      having max(weight) >= ${FINDING_WEIGHT}
    )`;
}
