import { useMutation } from '@tanstack/react-query';
import { ArrowUp, Paperclip, X } from 'lucide-react';
import { useState, type KeyboardEvent, type ReactNode } from 'react';
import { MAX_ATTACHMENTS } from 'throughline/client';
import { useAccount } from '../account/account';
import { FilePicker } from '../parts/files';
import { Form } from '../parts/form';
import { Problem } from '../parts/states';
import { visible } from '../parts/visible';
import { useUnsent, type Outgoing } from './sending';

const hasKeyboard = matchMedia('(pointer: fine)').matches;

interface Props {
  readonly storageKey: string;
  readonly label: string;
  readonly send: (message: Required<Outgoing>) => Promise<unknown>;
  readonly takesFiles?: boolean;
  readonly stopButton?: ReactNode;
  readonly takesFocus?: boolean;
  readonly children?: ReactNode;
}

export function Composer({
  storageKey,
  label,
  send,
  stopButton,
  takesFocus,
  takesFiles,
  children,
}: Props): ReactNode {
  const { can } = useAccount();
  const [files, setFiles] = useState<readonly File[]>([]);
  const [{ text, key }, setText] = useUnsent(storageKey);
  const sending = useMutation({
    mutationFn: () => send({ text, idempotencyKey: key, files }),
    onSuccess() {
      setText('');
      setFiles([]);
    },
  });
  const canSend = !stopButton && !sending.isPending && text.trim() !== '';
  const submit = (): void => {
    if (canSend) sending.mutate();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing || !hasKeyboard)
      return;
    event.preventDefault();
    submit();
  };
  return (
    <Form onSubmit={submit}>
      <Problem error={sending.error} />
      {files.map((file, n) => (
        <div key={n} className="row small">
          <Paperclip className="muted" />
          <bdi className="clipped">{visible(file.name)}</bdi>
          <button
            type="button"
            className="quiet"
            aria-label={`Leave out ${visible(file.name)}`}
            disabled={sending.isPending}
            onClick={() => setFiles(files.toSpliced(n, 1))}
          >
            <X />
          </button>
        </div>
      ))}
      <div className="row composer">
        {children}
        {takesFiles && can('artifact.write') && can('artifact.read') && (
          <FilePicker
            className="icon"
            aria-label="Attach files"
            disabled={sending.isPending || files.length >= MAX_ATTACHMENTS}
            onPick={(picked) => setFiles([...files, ...picked].slice(0, MAX_ATTACHMENTS))}
          >
            <Paperclip />
          </FilePicker>
        )}
        <textarea
          aria-label={label}
          placeholder={label}
          rows={1}
          autoFocus={hasKeyboard && takesFocus}
          dir="auto"
          value={text}
          readOnly={sending.isPending}
          onChange={({ target }) => setText(target.value)}
          onKeyDown={onKeyDown}
        />
        {stopButton || (
          <button className="primary icon" aria-label="Send" disabled={!canSend}>
            <ArrowUp />
          </button>
        )}
      </div>
    </Form>
  );
}
