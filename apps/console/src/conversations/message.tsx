import { Clock, Pencil } from 'lucide-react';
import { Fragment, useState, type ReactNode } from 'react';
import { FileLink } from '../parts/files';
import { Speaker, Trust } from '../parts/origin';
import { Notice } from '../parts/states';
import { Time } from '../parts/time';
import { visible } from '../parts/visible';
import { Composer } from './composer/composer';
import { useUnsent } from './composer/unsent';
import { Markdown } from './markdown/markdown';
import { Match } from './match';
import { useFamily } from './resending';
import { StoredThumbnail } from './thumbnail';
import type { Message, Turn } from './transcript';

interface Props extends Pick<Turn, 'memories'> {
  readonly of: Message;
  readonly isMatch: boolean;
  readonly isPlain?: boolean;
  /** Only the message that began a run can be edited, since a fork starts between runs. */
  readonly isOpening?: boolean;
  readonly isUnread?: boolean;
}

export function MessageView(props: Props): ReactNode {
  const { role, content, warning } = props.of;
  if (role === 'assistant' && !content.trim()) return null;
  const view = warning ? (
    <Notice tone="warn">{content}</Notice>
  ) : role === 'user' ? (
    <Said {...props} />
  ) : (
    <div className="reply">
      <span className="visually-hidden">The agent:</span>
      {props.isPlain ? <pre>{content}</pre> : <Markdown text={content} />}
    </div>
  );
  return <Match is={props.isMatch}>{view}</Match>;
}

function Said({ of, memories, isOpening, isUnread }: Props): ReactNode {
  const { id, content, origin, trust, at, attachments, wasMissed } = of;
  const { familyId, forks } = useFamily();
  const [isEditing, setEditing] = useState(false);
  const field = `edit ${id}`;
  const [edit, changeEdit] = useUnsent(familyId, field, content);
  const isEdited = edit.text !== content;

  if (isEditing && forks)
    return (
      <div className="stack" role="group" aria-label="Edit of a message">
        <Composer
          familyId={familyId}
          field={field}
          initialText={content}
          label="Edited message"
          takesFocus
          send={({ text, idempotencyKey }) => forks.edit(of, text, idempotencyKey)}
          onSent={forks.open}
          onEscape={() => setEditing(false)}
        />
        <div className="row">
          <small className="grow">
            Sending starts a new version{attachments && ', with the same files'}. This one stays.
          </small>
          {isEdited && (
            <button onClick={() => changeEdit(() => ({ text: content }))}>Revert</button>
          )}
          <button onClick={() => setEditing(false)}>Close</button>
        </div>
      </div>
    );
  return (
    <div className={isUnread ? 'said unread' : 'said'}>
      {content.trim() && (
        <p className="bubble" dir="auto">
          {content}
        </p>
      )}
      {attachments?.map((file) => (
        <Fragment key={file.id}>
          <StoredThumbnail of={file} />
          <FileLink of={file} />
        </Fragment>
      ))}
      <div className="row small muted">
        <Speaker of={origin} />
        <Time at={at} />
        {trust !== 'USER' && <Trust of={trust} />}
        {isOpening && forks && (
          <button
            className={isEdited ? 'quiet' : 'icon slight'}
            aria-label={isEdited ? undefined : 'Edit'}
            title="Edit"
            onClick={() => setEditing(true)}
          >
            <Pencil /> {isEdited && 'Unsent edit'}
          </button>
        )}
      </div>
      {isUnread && (
        <p className="row small muted">
          <Clock /> The agent has not read this yet.
        </p>
      )}
      {wasMissed && <small>The run ended before the agent read this.</small>}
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
