import { Wrench } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { ApiError, type Schemas } from 'throughline/client';
import { useLocation } from 'wouter';
import { useAccount } from '../account/account';
import { useAction } from '../parts/actions';
import { ActionButton, Choice, Select } from '../parts/form';
import { Page } from '../parts/page';
import { Empty, Loaded, Problem } from '../parts/states';
import { MODES, OFFLINE_CHOICES } from './choices';
import { Composer } from './composer/composer';
import { NEW, moveUnsent, type Unsent } from './composer/unsent';
import { NoModel } from './no-model';
import { useAgents } from './queries';
import { sendMessage } from './sending';

export function Start(): ReactNode {
  const { can } = useAccount();
  const agents = useAgents();
  return (
    <Page title="New conversation" back="/sessions">
      {can('session.write') && can('run.write') ? (
        <Loaded query={agents}>{(all) => <NewConversation agents={all} />}</Loaded>
      ) : (
        <Empty title="This device can only read">
          To start a conversation, it needs the scopes session.write and run.write.
        </Empty>
      )}
    </Page>
  );
}

function NewConversation({ agents }: { agents: readonly Schemas['Agent'][] }): ReactNode {
  const { client, can } = useAccount();
  const [location, navigate] = useLocation();
  const [chosen, setChosen] = useState<Schemas['NewSession']>({});
  const agent = agents.find(({ name }) => name === (chosen.agent ?? 'default'));
  const settings = {
    agent: agent?.name,
    mode: chosen.mode ?? agent?.mode ?? 'ask',
    onDeviceOffline: chosen.onDeviceOffline ?? agent?.onDeviceOffline ?? 'wait',
  };
  const open = (key: string): Promise<Schemas['OpenedSession']> =>
    client.openSession(settings, { idempotencyKey: [key, ...Object.values(settings)].join() });
  // Every attempt to send a message uses one session, so that failures leave no empty ones behind.
  const send = async (message: Unsent): Promise<string> => {
    const { id } = await open(message.id).catch((error: unknown) => {
      if (error instanceof ApiError && error.code === 'session_deleted')
        return open(message.idempotencyKey);
      throw error;
    });
    await sendMessage(client, id, message);
    return id;
  };
  const opening = useAction(
    (_, once) => once(settings, (keyed) => client.openSession(settings, keyed)),
    { onSuccess: ({ id }) => navigate(`/sessions/${id}`) },
  );

  return (
    <>
      {agent?.engine === 'direct' && (
        <NoModel agent={agent.name}>
          <Problem error={opening.error} />
          <ActionButton action={opening}>
            <Wrench /> Call a tool
          </ActionButton>
        </NoModel>
      )}
      <Composer
        familyId={NEW}
        field="message"
        takesFocus={location.endsWith('/new')}
        takesFiles
        label="Message"
        send={send}
        onSent={(id) => {
          moveUnsent(id);
          navigate(`/sessions/${id}`);
        }}
      />
      <div className="card stack">
        {agents.length > 1 && (
          <Select label="Agent" value={agent?.name} onChange={(name) => setChosen({ agent: name })}>
            {agents.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </Select>
        )}
        {can('approval.resolve') ? (
          <Choice
            legend="Mode"
            options={MODES}
            value={settings.mode}
            onChange={(mode) => setChosen({ ...chosen, mode })}
          />
        ) : (
          <small>
            This device cannot approve, so any call but a read waits for another device.
          </small>
        )}
        <Choice
          legend="If a device is offline"
          options={OFFLINE_CHOICES}
          value={settings.onDeviceOffline}
          onChange={(onDeviceOffline) => setChosen({ ...chosen, onDeviceOffline })}
        />
      </div>
    </>
  );
}
