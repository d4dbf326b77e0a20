import './conversations.css';
import type { ReactNode } from 'react';
import { Page, Split } from '../parts/page';
import { hasStatus, useGet } from '../parts/queries';
import { Empty, Loaded } from '../parts/states';
import { UnsentSweeper } from './composer/unsent-sweeper';
import { Conversation } from './conversation';
import { ConversationList } from './list/list';
import { useSession } from './queries';
import { Start } from './start';

/** An address that ends in `<id>@<revision>` opens the conversation at that message. */
export function Conversations({ id: place }: { id?: string }): ReactNode {
  const [, id, revision] = /^(?!new$)(.+?)(?:@(\d+))?$/.exec(place ?? '') ?? [];
  const { data: open } = useGet('/v1/sessions/{id}', { id, enabled: id !== undefined });
  return (
    <Split list={<ConversationList familyId={open?.familyId} />} isChosen={place !== undefined}>
      {id ? <Chosen key={id} id={id} match={revision ? Number(revision) : undefined} /> : <Start />}
      <UnsentSweeper />
    </Split>
  );
}

function Chosen({ id, match }: { id: string; match: number | undefined }): ReactNode {
  const session = useSession(id);
  const isGone = hasStatus(session.error, 404);
  if (session.data && !isGone) return <Conversation session={session.data} match={match} />;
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
