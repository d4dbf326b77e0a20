import { History as HistoryIcon, ShieldCheck } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { Link } from 'wouter';
import { titleOf, useSession } from '../conversations/queries';
import { Place, Speaker } from '../parts/origin';
import { Entry, Facts, Page, Section } from '../parts/page';
import { hasStatus } from '../parts/queries';
import { Empty, Loaded, Notice } from '../parts/states';
import { Deadline, FromNow, Time } from '../parts/time';
import { Value } from '../parts/value';
import { visible } from '../parts/visible';
import { Decide } from './decide';
import { History } from './history';
import { Aftermath, Standing } from './progress';
import { useApproval, useNotices, usePendingApprovals } from './queries';

type Approval = Schemas['Approval'];

const SHOWN_NOTICES = 20;

export function Approvals({ id }: { id?: string }): ReactNode {
  const pending = usePendingApprovals();
  const others = pending.data?.filter((approval) => approval.id !== id).length ?? 0;
  const history = (
    <Link href="/approvals/history" className="button">
      <HistoryIcon /> History
    </Link>
  );
  if (id === 'history') return <History />;
  if (id)
    return (
      <Page title="Approval" back="/approvals" actions={history}>
        <Request key={id} id={id} />
        {others > 0 && <Link href="/approvals">{others} more waiting</Link>}
      </Page>
    );
  return (
    <Page title="Approvals" actions={history}>
      <Notices kind="question" title="Questions" />
      <Loaded query={pending}>{(approvals) => <Inbox pending={approvals} />}</Loaded>
      <Notices kind="note" title="Notes" />
    </Page>
  );
}

/** A decided approval keeps its place, so that another does not slide under the user's finger. */
function Inbox({ pending }: { pending: readonly Approval[] }): ReactNode {
  const [shown, setShown] = useState(pending);
  const arrived = pending.filter(({ id }) => !shown.some((it) => it.id === id));
  if (arrived.length > 0) setShown([...shown, ...arrived]);
  if (shown.length === 0)
    return (
      <Empty title="Nothing is waiting for approval" Icon={ShieldCheck}>
        Calls that need your approval appear here.
      </Empty>
    );
  return shown.map((approval) => <Request key={approval.id} id={approval.id} known={approval} />);
}

function Request({ id, known }: { id: string; known?: Approval }): ReactNode {
  const approval = useApproval(id, known);
  if (hasStatus(approval.error, 404))
    return <Notice>No such approval. Its conversation may have been deleted.</Notice>;
  return <Loaded query={approval}>{(it) => <Card approval={it} />}</Loaded>;
}

function Card({ approval }: { approval: Approval }): ReactNode {
  const { id, tool, deviceId, status, requestedBy, requestedAt, expiresAt, sessionId } = approval;
  const { resolvedAt, resolvedBy } = approval;
  const session = useSession(sessionId).data;
  return (
    <section
      className={status === 'pending' ? 'card stack approval asking' : 'card stack approval'}
      tabIndex={-1}
      aria-label={`Approval of ${visible(tool)}`}
    >
      <div className="row">
        <h2 className="grow">
          <code>{visible(tool)}</code>
        </h2>
        <Standing of={approval} />
      </div>
      <Value of={approval.arguments} isWhole />
      <Facts
        of={{
          Where:
            tool === 'conversation.request_approval' ? (
              'In the program that is asking'
            ) : (
              <Place tool={tool} deviceId={deviceId} />
            ),
          'Asked by': (
            <>
              <Speaker of={requestedBy} />, <FromNow at={requestedAt} />
            </>
          ),
          In: session && (
            <Link href={`/sessions/${sessionId}`}>
              <bdi>{titleOf(session)}</bdi>
            </Link>
          ),
          Expires: !resolvedAt && <Deadline at={expiresAt} />,
          [resolvedBy ? 'Decided' : 'Ended']: resolvedAt && <Time at={resolvedAt} />,
        }}
      />
      {approval.tainted && (
        <small>
          Untrusted text, such as a tool's output or another agent's words, may have led to this.
        </small>
      )}
      <div className="stack verdict" aria-live="polite">
        {status === 'pending' ? <Decide id={id} /> : <Aftermath of={approval} />}
      </div>
    </section>
  );
}

function Notices({ kind, title }: { kind: 'question' | 'note'; title: string }): ReactNode {
  const notices = useNotices(kind).slice(0, SHOWN_NOTICES);
  if (notices.length === 0) return null;
  return (
    <Section title={title}>
      <ul className="entries">
        {notices.map((notice) => (
          <NoticeEntry key={notice.id} of={notice} />
        ))}
      </ul>
    </Section>
  );
}

function NoticeEntry({ of: { sessionId, title, at } }: { of: Schemas['Notification'] }): ReactNode {
  const session = useSession(sessionId ?? '').data;
  return (
    <Entry href={`/sessions/${sessionId ?? ''}`}>
      <bdi className="grow clipped">{session ? titleOf(session) : title}</bdi>
      <small>
        <FromNow at={at} />
      </small>
    </Entry>
  );
}
