import { keepPreviousData } from '@tanstack/react-query';
import { SearchX } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useLocation } from 'wouter';
import { Entry } from '../../parts/page';
import { useList } from '../../parts/queries';
import { Badge, Empty, List } from '../../parts/states';
import { FromNow } from '../../parts/time';
import { lastSpokenAt, titleOf } from '../queries';

const MAX_RESULTS = 30;

/** A search also covers archived conversations, and every version. */
export function Results({ query }: { query: string }): ReactNode {
  const [location] = useLocation();
  const found = useList('/v1/sessions', {
    query: { query, of: 'conversations' },
    limit: MAX_RESULTS,
    placeholderData: keepPreviousData,
  });
  const empty = (
    <Empty title="Nothing was found" Icon={SearchX}>
      No title or message has these words.
    </Empty>
  );
  return (
    <List query={found} className="entries found" empty={empty}>
      {(session) => {
        const { id, archived, match } = session;
        const revision = match?.revision ?? null;
        const href = `/sessions/${id}${revision === null ? '' : `@${revision}`}`;
        return (
          <Entry key={id} href={href} isCurrent={href === location}>
            <span className="grow">
              <bdi className="clipped">
                {match && revision === null ? <Excerpt of={match} /> : titleOf(session)}
              </bdi>
              {match && revision !== null && (
                <small className="excerpt" dir="auto">
                  <Excerpt of={match} />
                </small>
              )}
              <small>
                <FromNow at={lastSpokenAt(session)} /> {archived && <Badge>Archived</Badge>}
              </small>
            </span>
          </Entry>
        );
      }}
    </List>
  );
}

function Excerpt({ of: { excerpt, highlights } }: { of: Schemas['Match'] }): ReactNode {
  const edges = [0, ...highlights.flat()];
  return edges.map((start, n) => {
    const Part = n % 2 === 1 ? 'mark' : Fragment;
    return <Part key={n}>{excerpt.slice(start, edges[n + 1])}</Part>;
  });
}
