import type { ReactNode } from 'react';
import { changeConversation, deleteConversation, familyOf, type Schemas } from 'throughline/client';
import { useLocation } from 'wouter';
import { useAction } from '../parts/actions';
import { Confirm, DialogButton, FormDialog } from '../parts/dialog';
import { ActionButton, TextField } from '../parts/form';
import { Problem } from '../parts/states';
import { forgetUnsentOf, useUnsent } from './composer/unsent';
import { titleOf } from './queries';

interface Props {
  readonly session: Schemas['Session'];
  readonly onDone?: () => void;
}

/** Renames, archives or deletes a conversation with all its versions. */
export function Housekeeping({ session, onDone }: Props): ReactNode {
  const { archived } = session;
  const archiving = useAction(
    (client) => changeConversation(client, session, { archived: !archived }),
    { onSuccess: onDone },
  );
  return (
    <>
      <Problem error={archiving.error} />
      <div className="housekeeping">
        <DialogButton dialog={<Rename session={session} onDone={onDone} />}>Rename…</DialogButton>
        <ActionButton action={archiving}>{archived ? 'Unarchive' : 'Archive'}</ActionButton>
        <DialogButton className="danger" dialog={<Delete session={session} />}>
          Delete…
        </DialogButton>
      </div>
    </>
  );
}

function Rename({ session, onDone }: Props): ReactNode {
  const current = session.title ?? '';
  const [{ text: title }, change] = useUnsent(session.familyId, 'title', current);
  const setTitle = (text: string): void => change(() => ({ text }));
  return (
    <FormDialog
      title="Rename this conversation"
      verb="Rename"
      disabled={!title.trim()}
      perform={async (client) => {
        await changeConversation(client, session, { title: title.trim() });
        setTitle(current);
        onDone?.();
      }}
    >
      <TextField
        label="Title"
        dir="auto"
        value={title}
        onChange={setTitle}
        onFocus={({ target }) => target.select()}
      />
    </FormDialog>
  );
}

function Delete({ session }: Props): ReactNode {
  const [location, navigate] = useLocation();
  return (
    <Confirm
      title="Delete this conversation?"
      verb={session.activeRunId ? 'Stop and delete' : 'Delete'}
      perform={async (client) => {
        for (const { activeRunId } of await familyOf(client, session))
          if (activeRunId) await client.cancelRun(activeRunId);
        const erased = await deleteConversation(client, session);
        forgetUnsentOf(session.familyId);
        if (erased.some((id) => location.includes(id))) navigate('/sessions', { replace: true });
      }}
    >
      <p>
        All versions of <bdi>“{titleOf(session)}”</bdi> are erased for good, on every device, with
        their messages, files, arguments and results. The audit log keeps which tools were called,
        and who approved them.
      </p>
    </Confirm>
  );
}
