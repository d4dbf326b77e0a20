import { ArrowDown, Square, Wrench } from 'lucide-react';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useAccount } from '../account/account';
import { useAction } from '../parts/actions';
import { Dialog, DialogButton } from '../parts/dialog';
import { ActionButton } from '../parts/form';
import { Section } from '../parts/page';
import { useGet } from '../parts/queries';
import { Empty, Loading, Problem } from '../parts/states';
import { visible } from '../parts/visible';
import { Composer } from './composer/composer';
import { Earlier } from './earlier';
import { useTranscript } from './follower';
import { Header } from './header';
import { NewToolsNotice } from './new-tools';
import { NoModel } from './no-model';
import { FamilyContext, useResending } from './resending';
import { sendMessage, type Outgoing } from './sending';
import { ToolForm } from './tool-form';
import type { Turn } from './transcript';
import { TurnView } from './turn';
import { Versions } from './versions';

interface Props {
  readonly session: Schemas['SessionDetail'];
  /** The conversation opens at the message with this revision. */
  readonly match: number | undefined;
}

export function Conversation({ session, match }: Props): ReactNode {
  const { client, can } = useAccount();
  const [{ turns, draft, hasEarlier, error }, readEarlier] = useTranscript(session);
  const agent = useGet('/v1/agents/{name}', {
    id: session.agent,
    query: { version: session.agentVersion },
  });
  const scroller = useRef<HTMLDivElement>(null);
  const [isFarUp, setFarUp] = useState(false);

  const isSeeking = hasEarlier && !error && (match ?? Infinity) < (turns?.[0]?.revision ?? 0);
  useEffect(() => {
    if (isSeeking) readEarlier();
  }, [isSeeking, turns, readEarlier]);
  const isReady = turns !== undefined && !agent.isLoading && !isSeeking;
  const isDirect = agent.data?.engine === 'direct';
  const isWritable = can('run.write') && session.parentRunId === null && session.via === null;
  const last = turns?.at(-1);
  const active = last?.ending ? undefined : last;
  const [family, retryError] = useResending(session, isWritable && can('session.write') && !active);
  const toTheEnd = (): void => scroller.current?.scrollTo({ top: 0 });
  const send = async (message: Outgoing): Promise<void> => {
    await sendMessage(client, session.id, message);
    toTheEnd();
  };
  const toolForm = <ToolForm tools={session.tools} send={send} />;
  const stopButton = active && <Stop runId={active.runId} />;

  return (
    <FamilyContext value={family}>
      <div className="page">
        <Header session={session} />
        <div
          ref={scroller}
          className="scroller from-the-end"
          tabIndex={0}
          role="region"
          aria-label="Messages"
          onScroll={({ currentTarget: it }) => setFarUp(-it.scrollTop > it.clientHeight)}
        >
          <div className={match === undefined ? 'column' : 'column at-a-match'}>
            {!isReady && !error && <Loading />}
            {isReady && hasEarlier && <Earlier key={turns[0]?.runId} onNear={readEarlier} />}
            {isReady &&
              turns.map((turn) => (
                <TurnView
                  key={turn.runId}
                  turn={turn}
                  draft={turn === active ? draft : ''}
                  isPlain={isDirect}
                  match={match}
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
          {isFarUp && (
            <button className="icon to-the-end" aria-label="Go to the end" onClick={toTheEnd}>
              <ArrowDown />
            </button>
          )}
          <Problem error={retryError} />
          <Versions session={session} />
          {!active && isWritable && <NewToolsNotice session={session} />}
          {isWritable ? (
            <Composer
              familyId={session.familyId}
              field="message"
              takesFocus
              takesFiles
              label="Message"
              placeholder={
                active && (active.suspension?.kind === 'USER' ? 'Answer' : 'Add to your request')
              }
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
    </FamilyContext>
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
