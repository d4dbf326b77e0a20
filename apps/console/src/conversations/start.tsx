import { Wrench } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useLocation } from 'wouter';
import { useAccount } from '../account/account';
import { useAction } from '../parts/actions';
import { ActionButton, Choice, Select } from '../parts/form';
import { Page } from '../parts/page';
import { Empty, Loaded, Problem } from '../parts/states';
import { MODES, OFFLINE_CHOICES } from './choices';
import { Composer } from './composer';
import { NoModel } from './no-model';
import { useAgents } from './queries';
import { sendMessage, type Outgoing } from './sending';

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
  const send = async (message: Outgoing): Promise<void> => {
    const { id } = await client.openSession(settings, {
      idempotencyKey: [message.idempotencyKey, ...Object.values(settings)].join(),
    });
    await sendMessage(client, id, message);
    navigate(`/sessions/${id}`);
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
        storageKey="new"
        takesFocus={location.endsWith('/new')}
        takesFiles
        label="Message"
        send={send}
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
