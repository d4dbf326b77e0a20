import { FolderOpen, Trash2, Upload } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { useAction } from '../parts/actions';
import { Confirm, DialogButton } from '../parts/dialog';
import { FileLink, FilePicker } from '../parts/files';
import { Section } from '../parts/page';
import { usePages } from '../parts/queries';
import { Empty, List, Problem, Spinner } from '../parts/states';
import { visible } from '../parts/visible';
import { Source } from './source';

export function Files(): ReactNode {
  const all = usePages('/v1/artifacts');
  const upload = useAction(async (client, once, files: File[]) => {
    for (const file of files) {
      const { name, size } = file;
      await once({ name, size }, (keyed) => client.uploadArtifact(file, { name, ...keyed }));
    }
  });
  return (
    <Section
      title="Files"
      actions={
        <FilePicker needs="artifact.write" disabled={upload.isPending} onPick={upload.mutate}>
          {upload.isPending ? <Spinner /> : <Upload />} Upload
        </FilePicker>
      }
    >
      <Problem error={upload.error} />
      <List
        query={all}
        className="rows"
        empty={
          <Empty title="No files yet" Icon={FolderOpen}>
            Your uploads and the assistant's files appear here, on all your devices.
          </Empty>
        }
      >
        {(artifact) => (
          <li key={artifact.id}>
            <div className="grow">
              <FileLink of={artifact} />
              <Source of={artifact} />
              <small>
                <code>{artifact.id}</code>
              </small>
            </div>
            <Delete of={artifact} />
          </li>
        )}
      </List>
    </Section>
  );
}

function Delete({ of: { id, name } }: { of: Schemas['Artifact'] }): ReactNode {
  const label = `Delete ${visible(name)}`;
  const confirmation = (
    <Confirm
      title={`${label}?`}
      verb="Delete"
      perform={(client) => client.request('delete', '/v1/artifacts/{id}', { id })}
    >
      <p>It is erased for good. Copies that devices have downloaded stay.</p>
    </Confirm>
  );
  return (
    <DialogButton
      needs="artifact.write"
      className="icon"
      aria-label={label}
      title="Delete"
      dialog={confirmation}
    >
      <Trash2 />
    </DialogButton>
  );
}
