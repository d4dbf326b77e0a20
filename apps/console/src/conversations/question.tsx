import type { ReactNode } from 'react';
import { useAccount } from '../account/account';
import { Origin } from '../parts/origin';
import type { Call } from './calls';
import { Composer } from './composer/composer';
import { useUnsent } from './composer/unsent';
import { Match } from './match';
import { useFamily } from './resending';

interface Props {
  readonly of: NonNullable<Call['question']>;
  readonly answer: Call['answer'];
  readonly isOpen: boolean;
  readonly match: number | undefined;
}

export function Question({
  of: { runId, questionId, question, revision },
  answer,
  isOpen,
  match,
}: Props): ReactNode {
  const { client, can } = useAccount();
  const { familyId } = useFamily();
  const field = `answer ${questionId}`;
  const [{ text }, change] = useUnsent(familyId, field);
  const isAsking = isOpen && !answer;
  const isMatch = (at: number | undefined): boolean => at !== undefined && at === match;
  return (
    <>
      <Match is={isMatch(revision)}>
        {' '}
        <div
          className={isAsking ? 'card stack asking' : 'card stack'}
          role="group"
          aria-label="Question"
        >
          <small>The agent asks</small>
          <p className="verbatim" dir="auto">
            {question}
          </p>
          {isAsking && can('run.write') && (
            <Composer
              familyId={familyId}
              field={field}
              label="Your answer"
              send={(unsent) => client.answerQuestion(runId, questionId, unsent.text)}
            />
          )}
        </div>
      </Match>
      {answer && (
        <Match is={isMatch(answer.revision)}>
          {' '}
          <div className="said">
            <p className="bubble" dir="auto">
              {answer.content}
            </p>
            {answer.by && (
              <small>
                <Origin id={answer.by.id} />
              </small>
            )}
          </div>
        </Match>
      )}
      {!isAsking && text && text !== answer?.content && (
        <div className="said unread">
          <p className="bubble" dir="auto">
            {text}
          </p>
          <div className="row small muted">
            The question was closed before you sent this.
            <button className="quiet" onClick={() => change(() => ({ text: '' }))}>
              Discard
            </button>
          </div>
        </div>
      )}
    </>
  );
}
