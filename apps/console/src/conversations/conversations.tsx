import './conversations.css';
import { MessagesSquare, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useAccount } from '../account/account';
import { usePendingApprovals } from '../approvals/queries';
import { Entry, Page, Split } from '../parts/page';
import { hasStatus } from '../parts/queries';
import { Badge, Empty, List, Loaded } from '../parts/states';
import { FromNow } from '../parts/time';
import { Conversation } from './conversation';
import { titleOf, useSession, useSessions } from './queries';
import { Start } from './start';

export function Conversations({ id }: { id?: string }): ReactNode {
  return (
    <Split list={<SessionList current={id} />} isChosen={id !== undefined}>
      {id === undefined || id === 'new' ? <Start /> : <Chosen key={id} id={id} />}
    </Split>
  );
}

function SessionList({ current }: { current: string | undefined }): ReactNode {
  const { can } = useAccount();
  const sessions = useSessions();
  const asking = new Set(usePendingApprovals().data?.map(({ sessionId }) => sessionId));
  const add = can('session.write') && (
    <Link href="/sessions/new" className="button primary" aria-label="New conversation">
      <Plus /> New
    </Link>
  );
  return (
    <Page title="Conversations" actions={add}>
      <List
        query={sessions}
        className="entries"
        empty={
          <Empty title="No conversations yet" Icon={MessagesSquare}>
            Your conversations appear here, on all your devices.
          </Empty>
        }
      >
        {({ id, title, parentRunId, activeRunId, lastActivityAt }) =>
          parentRunId === null && (
            <Entry key={id} href={`/sessions/${id}`} isCurrent={id === current}>
              <span className="grow">
                <bdi className="clipped">{titleOf({ title })}</bdi>
                <small>
                  <FromNow at={lastActivityAt} />
                </small>
              </span>
              {asking.has(id) ? (
                <Badge tone="warn">Asks</Badge>
              ) : (
                activeRunId && <Badge tone="good">Active</Badge>
              )}
            </Entry>
          )
        }
      </List>
    </Page>
  );
}

function Chosen({ id }: { id: string }): ReactNode {
  const session = useSession(id);
  const isGone = hasStatus(session.error, 404);
  if (session.data && !isGone) return <Conversation session={session.data} />;
  return (
    <Page title="Conversation" back="/sessions">
      {isGone ? (
        <Empty title="No such conversation">It may have been deleted.</Empty>
      ) : (
        <Loaded query={session}>{() => null}</Loaded>
      )}
    </Page>
  );
}
