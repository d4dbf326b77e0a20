import { memo, type ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { FileLink } from '../parts/files';
import { Speaker, Trust } from '../parts/origin';
import { Notice, Spinner } from '../parts/states';
import { Time } from '../parts/time';
import { visible } from '../parts/visible';
import { CallCard } from './call-card';
import { useTranscript } from './follower';
import { Markdown } from './markdown';
import { useSession } from './queries';
import { Question } from './question';
import type { Call, Message, Turn } from './transcript';

interface Props {
  readonly turn: Turn;
  readonly draft: string;
  /** An agent without a model quotes tools, and writes no Markdown. */
  readonly isPlain: boolean;
}

export const TurnView = memo(function TurnView({ turn, draft, isPlain }: Props): ReactNode {
  const { parts, ending, suspension, memories } = turn;
  return (
    <article className={ending ? 'turn ended' : 'turn'}>
      {parts.map((part, n) =>
        'tool' in part ? (
          <CallView key={part.id} call={part} turn={turn} />
        ) : (
          <MessageView
            key={part.id}
            of={part}
            isPlain={isPlain}
            memories={n === 0 ? memories : undefined}
          />
        ),
      )}
      {draft && (
        <div className="reply" aria-busy>
          <Markdown text={draft} />
        </div>
      )}
      {!ending && !suspension && !draft && (
        <p className="row small muted">
          <Spinner /> Working…
        </p>
      )}
      {ending?.type === 'run.completed' && isBlank(parts.at(-1)) && (
        <p className="small muted">The agent ended without a reply.</p>
      )}
      {ending?.type === 'run.cancelled' && <p className="small muted">Stopped.</p>}
      {ending?.type === 'run.failed' && (
        <Notice tone="bad">The run failed. {ending.data.detail}</Notice>
      )}
    </article>
  );
});

function isBlank(part: Message | Call | undefined): boolean {
  return part !== undefined && 'role' in part && part.role === 'assistant' && !part.content.trim();
}

function CallView({ call, turn }: { call: Call; turn: Turn }): ReactNode {
  if (call.question)
    return (
      <Question of={call.question} answer={call.answer} isOpen={!call.result && !turn.ending} />
    );
  const suspension = turn.suspension?.callId === call.id ? turn.suspension : null;
  return (
    <>
      <CallCard call={call} suspension={suspension} />
      {suspension?.kind === 'CHILD_RUN' && <ChildRun sessionId={suspension.childSessionId} />}
    </>
  );
}

function ChildRun({ sessionId }: { sessionId: string }): ReactNode {
  const { data: session } = useSession(sessionId);
  return session && <OpenCalls session={session} />;
}

/** Shows a child run's approvals and questions in its parent, where the user is looking. */
function OpenCalls({ session }: { session: Schemas['Session'] }): ReactNode {
  const [{ turns }] = useTranscript(session);
  const turn = turns?.at(-1);
  return turn?.parts.map(
    (part) => 'tool' in part && !part.result && <CallView key={part.id} call={part} turn={turn} />,
  );
}

interface MessageProps extends Pick<Turn, 'memories'>, Pick<Props, 'isPlain'> {
  readonly of: Message;
}

function MessageView({ of, memories, isPlain }: MessageProps): ReactNode {
  const { role, content, origin, trust, at, attachments, warning } = of;
  if (warning) return <Notice tone="warn">{content}</Notice>;
  if (role === 'assistant')
    return (
      content.trim() && (
        <div className="reply">
          <span className="visually-hidden">The agent:</span>
          {isPlain ? <pre>{content}</pre> : <Markdown text={content} />}
          {trust === 'EXTERNAL_UNTRUSTED' && <Trust of={trust} />}
        </div>
      )
    );
  return (
    <div className="said">
      <p className="bubble" dir="auto">
        {content}
      </p>
      {attachments?.map((file) => (
        <FileLink key={file.id} of={file} />
      ))}
      <div className="row small muted">
        <Speaker of={origin} />
        <Time at={at} />
        <Trust of={trust} />
      </div>
      {memories && (
        <details className="recalled">
          <summary>Memories recalled: {memories.length}</summary>
          {memories.map(({ title, text }, n) => (
            <small key={n} className="clamped" dir="auto">
              {title && <strong>{visible(title)}: </strong>}
              {text}
            </small>
          ))}
        </details>
      )}
    </div>
  );
}
