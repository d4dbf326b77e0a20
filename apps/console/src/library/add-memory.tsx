import type { ReactNode } from 'react';
import { FormDialog, useCloseDialog } from '../parts/dialog';
import { useDraft } from '../parts/drafts';
import { FilePicker } from '../parts/files';
import { Check, Field } from '../parts/form';
import { UploadReport, useUploads } from '../parts/uploads';

const ACCEPTED = '.md,.markdown,.txt,.html,.htm,.pdf,.docx,text/*';

export function AddMemory(): ReactNode {
  const close = useCloseDialog();
  const draft = useDraft('memory', { text: '', isUntrusted: false });
  const { text, isUntrusted } = draft.fields;
  const trust = isUntrusted ? 'EXTERNAL_UNTRUSTED' : 'USER';
  const uploads = useUploads((client, once, file) => {
    const { name, size } = file;
    return once({ name, size, trust }, (keyed) =>
      client.addMemoryFile(file, { name, trust, ...keyed }),
    );
  });
  const addDocuments = async (files: File[]): Promise<void> => {
    const haveAllArrived = await uploads.send(files);
    if (!haveAllArrived || draft.latest().text !== '') return;
    draft.discard();
    close();
  };
  return (
    <FormDialog
      title="Add to memory"
      verb="Add the note"
      draft={draft}
      perform={(client, once) =>
        once({ text, trust }, (keyed) => client.addMemory({ text, trust }, keyed))
      }
      disabled={text.trim() === ''}
      otherButton={
        <FilePicker
          accept={ACCEPTED}
          disabled={uploads.isPending}
          onPick={(files) => void addDocuments(files)}
        >
          {uploads.isPending ? 'Adding…' : 'Add documents…'}
        </FilePicker>
      }
    >
      <Field
        label="Note"
        hint="Or add text, HTML, PDF and Word files, which are searched by passage."
      >
        <textarea
          dir="auto"
          value={text}
          onChange={({ target }) => draft.change({ text: target.value })}
        />
      </Field>
      <Check checked={isUntrusted} onChange={(checked) => draft.change({ isUntrusted: checked })}>
        Somebody else wrote it, so never recall it automatically
      </Check>
      <UploadReport of={uploads} />
    </FormDialog>
  );
}
