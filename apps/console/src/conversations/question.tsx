import type { ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useAccount } from '../account/account';
import { Origin } from '../parts/origin';
import { Composer } from './composer';
import type { Call } from './transcript';

interface Props {
  readonly of: Schemas['QuestionAskedEvent']['data'];
  readonly answer: Call['answer'];
  readonly isOpen: boolean;
}

export function Question({
  of: { runId, questionId, question },
  answer,
  isOpen,
}: Props): ReactNode {
  const { client, can } = useAccount();
  const isAsking = isOpen && !answer;
  return (
    <>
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
            storageKey={questionId}
            label="Your answer"
            send={({ text }) => client.answerQuestion(runId, questionId, text)}
          />
        )}
      </div>
      {answer && (
        <div className="said">
          <p className="bubble" dir="auto">
            {answer.content}
          </p>
          <small>
            <Origin id={answer.by.id} />
          </small>
        </div>
      )}
    </>
  );
}
