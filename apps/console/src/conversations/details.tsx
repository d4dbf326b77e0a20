import { useState, type ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useLocation } from 'wouter';
import { useAccount } from '../account/account';
import { Confirm, Dialog } from '../parts/dialog';
import { ActionButton } from '../parts/form';
import { Facts } from '../parts/page';
import { Problem } from '../parts/states';
import { exactTime } from '../parts/time';
import { Tools } from '../parts/tools';
import { MODES, OFFLINE_CHOICES } from './choices';
import { useRefresh } from './new-tools';

export function Details({ session }: { session: Schemas['SessionDetail'] }): ReactNode {
  const { can } = useAccount();
  const [, navigate] = useLocation();
  const [isDeleting, setDeleting] = useState(false);
  const refresh = useRefresh(session.id);

  if (isDeleting)
    return (
      <Confirm
        title="Delete this conversation?"
        verb={session.activeRunId ? 'Stop and delete' : 'Delete'}
        perform={async (client) => {
          if (session.activeRunId) await client.cancelRun(session.activeRunId);
          await client.deleteSession(session.id);
          navigate('/sessions', { replace: true });
        }}
      >
        <p>
          Its messages, files, arguments and results are erased for good, on every device. The audit
          log keeps which tools were called, and who approved them.
        </p>
      </Confirm>
    );
  return (
    <Dialog title="About this conversation">
      <Facts
        of={{
          Agent: `${session.agent}, version ${session.agentVersion}`,
          Opened: exactTime(session.openedAt),
          Mode: MODES.find(({ value }) => value === session.mode)?.hint,
          'Offline devices': OFFLINE_CHOICES.find(({ value }) => value === session.onDeviceOffline)
            ?.hint,
          Untrusted:
            session.taint &&
            `It holds ${session.taint.trust === 'GUEST' ? "a guest's words" : 'text from a tool or from outside'}, so commands need approval and network access is denied, unless the policy says otherwise.`,
          Shared: session.shared && 'Others read it, in a group or as guests.',
        }}
      />
      <h3>Tools</h3>
      <Tools tools={session.tools} />
      <Problem error={refresh.error} />
      {can('session.write') && (
        <div className="actions">
          <button className="danger" onClick={() => setDeleting(true)}>
            Delete…
          </button>
          <ActionButton action={refresh}>Refresh tools</ActionButton>
        </div>
      )}
    </Dialog>
  );
}
