import { useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useAccount } from '../account/account';
import { useAction } from '../parts/actions';
import { Dialog, useCloseDialog } from '../parts/dialog';
import { ActionButton, Choice } from '../parts/form';
import { Taint } from '../parts/origin';
import { Facts } from '../parts/page';
import { Problem } from '../parts/states';
import { exactTime } from '../parts/time';
import { Tools } from '../parts/tools';
import { MODES, OFFLINE_CHOICES } from './choices';
import { Housekeeping } from './housekeeping';
import { useRefresh } from './new-tools';

export function Details({ session }: { session: Schemas['SessionDetail'] }): ReactNode {
  const canWrite = useAccount().can('session.write');
  const close = useCloseDialog();
  const refresh = useRefresh(session.id);
  return (
    <Dialog title="About this conversation">
      {canWrite && <Housekeeping session={session} onDone={close} />}
      {canWrite && <Settings session={session} />}
      <Facts
        of={{
          Agent: `${session.agent}, version ${session.agentVersion}`,
          Opened: exactTime(session.openedAt),
          Mode: !canWrite && MODES.find(({ value }) => value === session.mode)?.hint,
          'Offline devices':
            !canWrite &&
            OFFLINE_CHOICES.find(({ value }) => value === session.onDeviceOffline)?.hint,
          Holds: session.taint && <Taint of={session.taint.trust} />,
          Shared: session.shared && 'Others read it, in a group or as guests.',
        }}
      />
      <div className="row">
        <h3 className="grow">Tools</h3>
        <ActionButton needs="session.write" action={refresh}>
          Refresh tools
        </ActionButton>
      </div>
      <Problem error={refresh.error} />
      <Tools tools={session.tools} />
    </Dialog>
  );
}

function Settings({ session }: { session: Schemas['Session'] }): ReactNode {
  const queries = useQueryClient();
  const { mutate, isPending, variables, error } = useAction(
    (client, _, changes: Schemas['SessionChanges']) => client.changeSession(session.id, changes),
    {
      // Changes are sent one after another, so that the last choice wins.
      scope: { id: session.id },
      onSuccess: () => queries.invalidateQueries({ queryKey: ['session', session.id] }),
    },
  );
  const { mode, onDeviceOffline } = { ...session, ...(isPending && variables) };
  return (
    <>
      <Choice legend="Mode" options={MODES} value={mode} onChange={(it) => mutate({ mode: it })} />
      {session.activeRunId && (
        <small>A stricter mode holds at once, and a more lenient one from your next request.</small>
      )}
      <Choice
        legend="If a device is offline"
        options={OFFLINE_CHOICES}
        value={onDeviceOffline}
        onChange={(it) => mutate({ onDeviceOffline: it })}
      />
      <Problem error={error} />
    </>
  );
}
