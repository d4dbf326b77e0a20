import './list.css';
import { Archive, Ellipsis, MessagesSquare, Plus } from 'lucide-react';
import { Fragment, useEffect, useState, type ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { Link } from 'wouter';
import { useAccount } from '../../account/account';
import { usePendingApprovals } from '../../approvals/queries';
import { Button } from '../../parts/form';
import { useKeptState } from '../../parts/kept-state';
import { Page } from '../../parts/page';
import { Badge, Empty, List } from '../../parts/states';
import { useNow } from '../../parts/time';
import { Housekeeping } from '../housekeeping';
import { lastSpokenAt, titleOf, useConversations } from '../queries';
import { periodOf } from './periods';
import { Results } from './results';

/** A search waits this long for the next key. */
const TYPING_MS = 200;

/** `familyId` is that of the open conversation. */
export function ConversationList({ familyId }: { familyId: string | undefined }): ReactNode {
  const { can } = useAccount();
  const [isArchive, setArchive] = useState(false);
  const [typed, setTyped] = useKeptState('conversation search', '');
  const [query, setQuery] = useState(typed.trim());
  useEffect(() => {
    const timer = setTimeout(() => setQuery(typed.trim()), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const add = can('session.write') && (
    <Link href="/sessions/new" className="button primary" aria-label="New conversation">
      <Plus /> New
    </Link>
  );
  return (
    <Page title={isArchive && !query ? 'Archived' : 'Conversations'} actions={add}>
      <div className="row">
        <input
          type="search"
          aria-label="Search conversations"
          placeholder="Search"
          dir="auto"
          maxLength={2000}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        <button
          className={isArchive ? 'icon primary' : 'icon'}
          aria-label="Archived conversations"
          title="Archived conversations"
          aria-pressed={isArchive}
          onClick={() => {
            setArchive(!isArchive);
            setTyped('');
          }}
        >
          <Archive />
        </button>
      </div>
      {query ? <Results query={query} /> : <ByDate isArchive={isArchive} familyId={familyId} />}
    </Page>
  );
}

function ByDate({ isArchive, familyId }: { isArchive: boolean; familyId?: string }): ReactNode {
  const conversations = useConversations(isArchive);
  const asking = new Set(usePendingApprovals().data?.map(({ sessionId }) => sessionId));
  const now = useNow();
  const periods = (conversations.data ?? []).map((it) => periodOf(lastSpokenAt(it), now));
  const empty = isArchive ? (
    <Empty title="Nothing is archived" Icon={Archive}>
      An archived conversation stays here until you write in it again.
    </Empty>
  ) : (
    <Empty title="No conversations yet" Icon={MessagesSquare}>
      Your conversations appear here, on all your devices.
    </Empty>
  );
  return (
    <List query={conversations} className="entries" empty={empty}>
      {(session, n) => (
        <Fragment key={session.familyId}>
          {periods[n] !== periods[n - 1] && (
            <li className="period">
              <h2>{periods[n]}</h2>
            </li>
          )}
          <Listed
            session={session}
            isCurrent={session.familyId === familyId}
            isAsking={asking.has(session.id)}
          />
        </Fragment>
      )}
    </List>
  );
}

interface ListedProps {
  readonly session: Schemas['Session'];
  readonly isCurrent: boolean;
  readonly isAsking: boolean;
}

function Listed({ session, isCurrent, isAsking }: ListedProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const title = titleOf(session);
  return (
    <li className="listed">
      <Link
        href={`/sessions/${session.id}`}
        className="row entry"
        aria-current={isCurrent ? 'page' : undefined}
      >
        <bdi className="grow clipped">{title}</bdi>
        {isAsking ? (
          <Badge tone="warn">Asks</Badge>
        ) : (
          session.activeRunId && <Badge tone="good">Active</Badge>
        )}
      </Link>
      <Button
        needs="session.write"
        className="icon slight"
        aria-label={`Options for ${title}`}
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
      >
        <Ellipsis />
      </Button>
      {isOpen && <Housekeeping session={session} onDone={() => setOpen(false)} />}
    </li>
  );
}
