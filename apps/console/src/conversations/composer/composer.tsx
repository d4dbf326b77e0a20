import './composer.css';
import { ArrowUp, Paperclip, X } from 'lucide-react';
import { Fragment, useState, type ClipboardEvent, type KeyboardEvent, type ReactNode } from 'react';
import { MAX_ATTACHMENTS, sizeOf, type Schemas } from 'throughline/client';
import { useAccount } from '../../account/account';
import { randomKey, useAction } from '../../parts/actions';
import { FilePicker } from '../../parts/files';
import { Form } from '../../parts/form';
import { Problem, Spinner } from '../../parts/states';
import { visible } from '../../parts/visible';
import { Thumbnail } from '../thumbnail';
import { filesIn, useFileDrop } from './file-drop';
import { useUnsent, type Change, type Unsent } from './unsent';
import { keepFile, readFile } from './unsent-files';

const hasKeyboard = matchMedia('(pointer: fine)').matches;

interface Props<Result> {
  /** What is typed is kept under these two. */
  readonly familyId: string;
  readonly field: string;
  readonly initialText?: string;
  readonly label: string;
  readonly placeholder?: string;
  readonly send: (message: Unsent) => Promise<Result>;
  /** This is not called if the person has gone elsewhere meanwhile. */
  readonly onSent?: (result: Result) => void;
  readonly onEscape?: () => void;
  readonly takesFiles?: boolean;
  readonly takesFocus?: boolean;
  readonly stopButton?: ReactNode;
  readonly children?: ReactNode;
}

export function Composer<Result>(props: Props<Result>): ReactNode {
  const { familyId, field, initialText, label, placeholder = label, stopButton } = props;
  const { can } = useAccount();
  const [unsent, change] = useUnsent(familyId, field, initialText);
  const [refusal, setRefusal] = useState<Error | null>(null);
  const sending = useAction((_client, _once, message: Unsent) => props.send(message), {
    // What is left is a message of its own, so it gets a new id.
    onSuccess: (_, sent) =>
      change((current) => ({
        ...(initialText === undefined ? without(sent)(current) : { text: initialText }),
        id: randomKey(),
      })),
  });
  const { text, files } = unsent;
  const hasContent = text.trim() !== '' || files.length > 0;
  const takesFiles = Boolean(props.takesFiles) && can('artifact.write') && can('artifact.read');

  const attach = (picked: File[]): void => {
    const room = MAX_ATTACHMENTS - files.length;
    const kept = picked.slice(0, room).map(keepFile);
    change((current) => ({ files: [...current.files, ...kept] }));
    setRefusal(picked.length > room ? tooMany(picked.slice(room)) : null);
  };
  const leaveOut = (file: Schemas['Attachment']): void =>
    change(without({ text: '', files: [file] }));
  const isDropping = useFileDrop(takesFiles, attach);
  const submit = (): void => {
    if (!hasContent || sending.isPending) return;
    setRefusal(null);
    sending.mutate(unsent, { onSuccess: (result) => props.onSent?.(result) });
  };
  const onPaste = (event: ClipboardEvent): void => {
    const pasted = takesFiles ? filesIn(event.clipboardData) : [];
    if (pasted.length === 0) return;
    event.preventDefault();
    attach(pasted);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.nativeEvent.isComposing) return;
    if (event.key === 'Escape') props.onEscape?.();
    if (event.key !== 'Enter' || event.shiftKey || !hasKeyboard) return;
    event.preventDefault();
    submit();
  };

  return (
    <Form onSubmit={submit}>
      <Problem error={refusal ?? sending.error} />
      {files.length > 0 && (
        <ul className="unsent-files" aria-label="Attached files">
          {files.map((file) => (
            <UnsentFile key={file.id} of={file} onLeaveOut={!sending.isPending && leaveOut} />
          ))}
        </ul>
      )}
      <div className={isDropping ? 'row composer dropping' : 'row composer'}>
        {props.children}
        {takesFiles && (
          <FilePicker className="icon" aria-label="Attach files" onPick={attach}>
            <Paperclip />
          </FilePicker>
        )}
        <textarea
          ref={putCaretAtTheEnd}
          aria-label={label}
          placeholder={isDropping ? 'Drop files to attach them' : placeholder}
          rows={1}
          autoFocus={props.takesFocus && (hasKeyboard || initialText !== undefined)}
          dir="auto"
          value={text}
          // Text that is added to an edit while it is being sent would have nowhere to go.
          readOnly={sending.isPending && initialText !== undefined}
          onChange={({ target }) => change(() => ({ text: target.value }))}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
        />
        {/* The key renews the button's guard against a double click when it takes the place of Send. */}
        <Fragment key={String(hasContent)}>{stopButton}</Fragment>
        {(hasContent || !stopButton) && (
          <button
            className="primary icon"
            aria-label="Send"
            disabled={!hasContent || sending.isPending}
          >
            {sending.isPending ? <Spinner /> : <ArrowUp />}
          </button>
        )}
      </div>
    </Form>
  );
}

function putCaretAtTheEnd(field: HTMLTextAreaElement | null): void {
  field?.setSelectionRange(field.value.length, field.value.length);
}

/** Keeps whatever was typed or attached while the message was on its way. */
function without(sent: Pick<Unsent, 'text' | 'files'>): Change {
  return ({ text, files }) => ({
    text: text.startsWith(sent.text) ? text.slice(sent.text.length) : text,
    files: files.filter(({ id }) => !sent.files.some((file) => file.id === id)),
  });
}

function tooMany(files: readonly File[]): Error {
  const names = files.map(({ name }) => `“${visible(name)}”`).join(', ');
  return new Error(`A message takes ${MAX_ATTACHMENTS} files at most. Not attached: ${names}.`);
}

interface FileProps {
  readonly of: Schemas['Attachment'];
  readonly onLeaveOut: false | ((file: Schemas['Attachment']) => void);
}

function UnsentFile({ of, onLeaveOut }: FileProps): ReactNode {
  return (
    <li className="row small">
      <Thumbnail of={of} read={() => readFile(of)} otherwise={<Paperclip className="muted" />} />
      <span className="grow">
        <bdi className="clipped">{visible(of.name)}</bdi>
        <small>{sizeOf(of.bytes)}</small>
      </span>
      <button
        type="button"
        className="icon slight"
        aria-label={`Leave out ${visible(of.name)}`}
        disabled={!onLeaveOut}
        onClick={() => onLeaveOut && onLeaveOut(of)}
      >
        <X />
      </button>
    </li>
  );
}
