import { Paperclip } from 'lucide-react';
import { useRef, type ReactNode } from 'react';
import { safeFileName, sizeOf, type Schemas } from 'throughline/client';
import { useAccount } from '../account/account';
import { useAction } from './actions';
import { ActionButton, Button, type ButtonProps } from './form';
import { Problem, Spinner } from './states';
import { visible } from './visible';

/** The media type is one that no browser renders, so the file is only ever saved. */
export function download(name: string, parts: BlobPart[]): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob(parts, { type: 'application/octet-stream' }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export function FileLink({ of: { id, name, bytes } }: { of: Schemas['Attachment'] }): ReactNode {
  const { can } = useAccount();
  const action = useAction(async (client) => {
    download(safeFileName(name), [await (await client.downloadArtifact(id)).blob()]);
  });
  return (
    <>
      <ActionButton
        className="quiet file"
        title="Download"
        action={action}
        disabled={!can('artifact.read')}
      >
        {action.isPending ? <Spinner /> : <Paperclip />}
        <bdi className="clipped">{visible(name)}</bdi>
        <span className="muted">{sizeOf(bytes)}</span>
      </ActionButton>
      <Problem error={action.error} />
    </>
  );
}

interface PickerProps extends ButtonProps {
  readonly onPick: (files: File[]) => void;
  readonly accept?: string;
}

export function FilePicker({ onPick, accept, ...button }: PickerProps): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button {...button} onClick={() => input.current?.click()} />
      <input
        ref={input}
        type="file"
        hidden
        multiple
        accept={accept}
        onChange={({ target }) => {
          onPick([...(target.files ?? [])]);
          target.value = '';
        }}
      />
    </>
  );
}
