import { Ellipsis } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { DialogButton } from '../parts/dialog';
import { Taint } from '../parts/origin';
import { PageHeader } from '../parts/page';
import { Badge } from '../parts/states';
import { MODES } from './choices';
import { Details } from './details';
import { titleOf } from './queries';

export function Header({ session }: { session: Schemas['SessionDetail'] }): ReactNode {
  return (
    <PageHeader
      title={titleOf(session)}
      back="/sessions"
      subtitle={
        <>
          <span className="clipped">
            {session.agent !== 'default' && `${session.agent} · `}
            {MODES.find(({ value }) => value === session.mode)?.label} mode
          </span>
          {session.archived && <Badge>Archived</Badge>}
          {session.taint && <Taint of={session.taint.trust} />}
        </>
      }
      actions={
        <DialogButton
          className="icon"
          aria-label="About this conversation"
          dialog={<Details session={session} />}
        >
          <Ellipsis />
        </DialogButton>
      }
    />
  );
}
