import { History as HistoryIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { Entry, Page } from '../parts/page';
import { usePages } from '../parts/queries';
import { Empty, List } from '../parts/states';
import { Time } from '../parts/time';
import { visible } from '../parts/visible';
import { Decision } from './decide';
import { Standing } from './progress';

const EXCERPT_LENGTH = 160;

export function History(): ReactNode {
  // A device that can only approve does not hear when a conversation is deleted.
  const all = usePages('/v1/approvals', { query: { order: 'newest' }, staleTime: 0 });
  return (
    <Page title="History of approvals" back="/approvals">
      <List
        query={all}
        className="entries"
        empty={
          <Empty title="No approvals yet" Icon={HistoryIcon}>
            Each request appears here, with its decision and what came of it.
          </Empty>
        }
      >
        {(approval) => <Past key={approval.id} of={approval} />}
      </List>
    </Page>
  );
}

function Past({ of }: { of: Schemas['Approval'] }): ReactNode {
  const excerpt = Object.values(of.arguments ?? {})
    .map((value) => (typeof value === 'string' ? value : JSON.stringify(value)))
    .sort((one, other) => one.length - other.length)
    .join(' · ')
    .slice(0, EXCERPT_LENGTH);
  return (
    <Entry href={`/approvals/${of.id}`}>
      <div className="grow">
        <div className="row">
          <code className="grow clipped">{visible(of.tool)}</code>
          <Standing of={of} />
        </div>
        <bdi className="small clipped">{visible(excerpt)}</bdi>
        <small>
          <Time at={of.requestedAt} />
          {of.resolvedBy && (
            <>
              {' · '}
              <Decision of={{ ...of, reason: null }} />
            </>
          )}
        </small>
      </div>
    </Entry>
  );
}
