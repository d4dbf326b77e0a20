import { RefreshCw } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { Notice, Spinner } from '../parts/states';
import { Deadline, useNow } from '../parts/time';
import { CallCard } from './call-card';
import type { Call } from './calls';
import { useTranscript } from './follower';
import { CopyButton } from './markdown/code';
import { Markdown } from './markdown/markdown';
import { MessageView } from './message';
import { useSession } from './queries';
import { Question } from './question';
import { useFamily } from './resending';
import { requestOf, type Ending, type Message, type Turn } from './transcript';

interface Props {
  readonly turn: Turn;
  readonly draft: string;
  /** An agent without a model quotes tools, and writes no Markdown. */
  readonly isPlain: boolean;
  /** A search has led to the message with this revision. */
  readonly match: number | undefined;
}

export const TurnView = memo(function TurnView({ turn, draft, isPlain, match }: Props): ReactNode {
  const { parts, unread, ending, suspension, memories, delayedUntil } = turn;
  const opening = requestOf(turn)?.[0];
  return (
    <article className={ending ? 'turn ended' : 'turn'}>
      {parts.map((part) =>
        'tool' in part ? (
          <CallView key={part.id} call={part} turn={turn} match={match} />
        ) : (
          <MessageView
            key={part.id}
            of={part}
            isPlain={isPlain}
            isMatch={part.revision === match}
            isOpening={part === opening}
            memories={part === opening ? memories : undefined}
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
          <Spinner /> {delayedUntil ? <RateLimit until={delayedUntil} /> : 'Working…'}
        </p>
      )}
      {unread.map((message) => (
        <MessageView key={message.id} of={message} isMatch={message.revision === match} isUnread />
      ))}
      {ending && <Conclusion turn={turn} ending={ending} />}
    </article>
  );
});

function RateLimit({ until }: { until: string }): ReactNode {
  if (useNow() >= Date.parse(until)) return "Trying again after the model's rate limit…";
  return (
    <span>
      Waiting for the model's rate limit. The next attempt is <Deadline at={until} />.
    </span>
  );
}

const STOPS = {
  requested: 'Stopped.',
  submitter_revoked: 'Stopped, because the device that asked was revoked.',
  parent_ended: 'Stopped, because the run that delegated this has ended.',
  restored: 'Stopped, because the server was restored from a backup.',
};

function Conclusion({ turn, ending }: { turn: Turn; ending: Ending }): ReactNode {
  const { forks } = useFamily();
  const request = requestOf(turn);
  const retry = forks && request && (() => forks.retry(request));
  if (ending.is === 'failed') {
    const hasActed = turn.parts.some((part) => 'tool' in part && !part.question);
    return (
      <Notice tone="bad">
        <div className="row">
          <span className="grow">
            The run failed. {ending.detail}
            {retry && hasActed && <small>A retry starts over, and may repeat its calls.</small>}
          </span>
          {retry && <button onClick={retry}>Retry</button>}
        </div>
      </Notice>
    );
  }
  const reply = turn.parts
    .flatMap((part) =>
      'role' in part && part.role === 'assistant' && !part.warning ? part.content : [],
    )
    .join('\n\n')
    .trim();
  return (
    <>
      {ending.is === 'cancelled' ? (
        <p className="small muted">{STOPS[ending.reason ?? 'requested']}</p>
      ) : (
        isBlank(turn.parts.at(-1)) && (
          <p className="small muted">The agent ended without a reply.</p>
        )
      )}
      {request && (
        <div className="row turn-actions">
          {reply && <CopyButton label="Copy the reply" text={reply} />}
          {retry && (
            <button className="icon slight" aria-label="Retry" title="Retry" onClick={retry}>
              <RefreshCw />
            </button>
          )}
        </div>
      )}
    </>
  );
}

function isBlank(part: Message | Call | undefined): boolean {
  return part !== undefined && 'role' in part && part.role === 'assistant' && !part.content.trim();
}

function CallView({ call, turn, match }: { call: Call; turn: Turn; match?: number }): ReactNode {
  if (call.question)
    return (
      <Question
        of={call.question}
        answer={call.answer}
        isOpen={!call.result && !turn.ending}
        match={match}
      />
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
