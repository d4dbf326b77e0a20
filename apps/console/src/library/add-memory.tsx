import { useState, type ReactNode } from 'react';
import { useAction, type Perform } from '../parts/actions';
import { Dialog, useCloseDialog } from '../parts/dialog';
import { FilePicker } from '../parts/files';
import { ActionForm, Check, Field } from '../parts/form';
import { visible } from '../parts/visible';

const ACCEPTED = '.md,.markdown,.txt,.html,.htm,.pdf,.docx,text/*';

export function AddMemory(): ReactNode {
  const [text, setText] = useState('');
  const [isUntrusted, setUntrusted] = useState(false);
  const perform: Perform<void, File[] | undefined> = async (client, once, files) => {
    const trust = isUntrusted ? 'EXTERNAL_UNTRUSTED' : 'USER';
    if (!files) await once({ text, trust }, (keyed) => client.addMemory({ text, trust }, keyed));
    // A refused file does not stop the others from being added.
    const refusals: string[] = [];
    for (const file of files ?? []) {
      const { name, size } = file;
      await once({ name, size, trust }, (keyed) =>
        client.addMemoryFile(file, { name, trust, ...keyed }),
      ).catch((error: unknown) => {
        refusals.push(`${visible(name)} was not added. ${(error as Error).message}`);
      });
    }
    if (refusals.length > 0) throw new Error(refusals.join(' '));
  };
  const action = useAction(perform, { onSuccess: useCloseDialog() });
  return (
    <Dialog title="Add to memory">
      <ActionForm
        action={action}
        verb="Add the note"
        disabled={text.trim() === ''}
        otherButton={
          <FilePicker accept={ACCEPTED} disabled={action.isPending} onPick={action.mutate}>
            Add documents…
          </FilePicker>
        }
      >
        <Field
          label="Note"
          hint="Or add text, HTML, PDF and Word files, which are searched by passage."
        >
          <textarea dir="auto" value={text} onChange={({ target }) => setText(target.value)} />
        </Field>
        <Check checked={isUntrusted} onChange={setUntrusted}>
          Somebody else wrote it, so never recall it automatically
        </Check>
      </ActionForm>
    </Dialog>
  );
}
