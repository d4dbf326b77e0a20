import { FolderOpen, Trash2, Upload } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { Confirm, DialogButton } from '../parts/dialog';
import { FileLink, FilePicker } from '../parts/files';
import { Section } from '../parts/page';
import { usePages } from '../parts/queries';
import { Empty, List, Spinner } from '../parts/states';
import { UploadReport, useUploads } from '../parts/uploads';
import { visible } from '../parts/visible';
import { Source } from './source';

export function Files(): ReactNode {
  const all = usePages('/v1/artifacts');
  const uploads = useUploads((client, once, file) => {
    const { name, size } = file;
    return once({ name, size }, (keyed) => client.uploadArtifact(file, { name, ...keyed }));
  });
  return (
    <Section
      title="Files"
      actions={
        <FilePicker
          needs="artifact.write"
          disabled={uploads.isPending}
          onPick={(files) => void uploads.send(files)}
        >
          {uploads.isPending ? <Spinner /> : <Upload />} Upload
        </FilePicker>
      }
    >
      <UploadReport of={uploads} />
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
