import { Ellipsis, Square, Wrench } from 'lucide-react';
import { useEffect, useRef, type ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useAccount } from '../account/account';
import { useAction } from '../parts/actions';
import { Dialog, DialogButton } from '../parts/dialog';
import { ActionButton } from '../parts/form';
import { PageHeader, Section } from '../parts/page';
import { useGet } from '../parts/queries';
import { Badge, Empty, Loading, Problem } from '../parts/states';
import { visible } from '../parts/visible';
import { MODES } from './choices';
import { Composer } from './composer';
import { Details } from './details';
import { useTranscript } from './follower';
import { NewToolsNotice } from './new-tools';
import { NoModel } from './no-model';
import { titleOf } from './queries';
import { sendMessage, type Outgoing } from './sending';
import { ToolForm } from './tool-form';
import type { Turn } from './transcript';
import { TurnView } from './turn';

export function Conversation({ session }: { session: Schemas['SessionDetail'] }): ReactNode {
  const { client, can } = useAccount();
  const [{ turns, draft, hasEarlier, error }, readEarlier] = useTranscript(session);
  const agent = useGet('/v1/agents/{name}', {
    id: session.agent,
    query: { version: session.agentVersion },
  });
  const scroller = useRef<HTMLDivElement>(null);

  const isReady = turns !== undefined && !agent.isLoading;
  const isDirect = agent.data?.engine === 'direct';
  const isWritable = can('run.write') && session.parentRunId === null && session.via === null;
  const last = turns?.at(-1);
  const active = last?.ending ? undefined : last;
  const send = async (message: Outgoing): Promise<void> => {
    await sendMessage(client, session.id, message);
    scroller.current?.scrollTo({ top: 0 });
  };
  const toolForm = <ToolForm tools={session.tools} send={send} />;
  const stopButton = active && <Stop runId={active.runId} />;

  return (
    <div className="page">
      <PageHeader
        title={titleOf(session)}
        back="/sessions"
        subtitle={
          <>
            <span className="clipped">
              {session.agent} · {MODES.find(({ value }) => value === session.mode)?.label} mode
            </span>
            {session.tainted && <Badge tone="warn">Untrusted text</Badge>}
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
      <div
        ref={scroller}
        className="scroller from-the-end"
        tabIndex={0}
        role="region"
        aria-label="Messages"
      >
        <div className="column">
          {!isReady && !error && <Loading />}
          {isReady && hasEarlier && <Earlier key={turns[0]?.runId} onNear={readEarlier} />}
          {isReady &&
            turns.map((turn) => (
              <TurnView
                key={turn.runId}
                turn={turn}
                draft={turn === active ? draft : ''}
                isPlain={isDirect}
              />
            ))}
          {turns?.length === 0 &&
            (isDirect && isWritable ? (
              <>
                <Section title="Call a tool">{toolForm}</Section>
                <NoModel agent={session.agent} />
              </>
            ) : (
              <Empty title="No messages yet" />
            ))}
          <Problem error={error} />
        </div>
      </div>
      <p className="visually-hidden" role="status">
        {last && statusOf(last)}
      </p>
      <div className="column footer">
        {!active && isWritable && <NewToolsNotice session={session} />}
        {isWritable ? (
          <Composer
            storageKey={session.id}
            takesFocus
            takesFiles
            label="Message"
            send={send}
            stopButton={stopButton}
          >
            {isDirect && (
              <DialogButton
                className="icon"
                aria-label="Call a tool"
                disabled={Boolean(active)}
                dialog={<Dialog title="Call a tool">{toolForm}</Dialog>}
              >
                <Wrench />
              </DialogButton>
            )}
          </Composer>
        ) : (
          <div className="row">
            <small className="grow">{whyReadOnly(session)}</small>
            {stopButton}
          </div>
        )}
      </div>
    </div>
  );
}

function statusOf({ ending, suspension }: Turn): string {
  if (ending) return 'The agent has finished.';
  return suspension ? 'The agent is waiting.' : 'The agent is working.';
}

function whyReadOnly({ via, parentRunId }: Schemas['Session']): string {
  if (via) return `${visible(via.name)} opened this conversation to make a request.`;
  if (parentRunId) return 'Another agent delegated this work.';
  return 'This device can read this conversation, but cannot write in it.';
}

function Stop({ runId }: { runId: string }): ReactNode {
  const { can } = useAccount();
  const action = useAction((client) => client.cancelRun(runId));
  return (
    <ActionButton
      className={action.error ? 'stop danger' : 'stop'}
      action={action}
      disabled={!can('run.cancel')}
    >
      <Square /> {action.error ? 'Not stopped: try again' : 'Stop'}
    </ActionButton>
  );
}

function Earlier({ onNear }: { onNear: () => void }): ReactNode {
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    const root = button.current?.closest('.scroller');
    const watch = new IntersectionObserver(
      (entries) => entries.at(-1)?.isIntersecting && onNear(),
      { root, rootMargin: '100%' },
    );
    if (button.current) watch.observe(button.current);
    return () => watch.disconnect();
  }, [onNear]);
  return (
    <button ref={button} className="quiet earlier" onClick={onNear}>
      Show earlier messages
    </button>
  );
}
