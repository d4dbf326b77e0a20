import type { ArtifactView } from '#libs/contracts';
import { Table, insert, remove, type Projection } from '#libs/eventing';
import { artifacts, viewOfArtifact } from '#libs/features/artifacts';

interface ArtifactRow extends ArtifactView {
  principalId: string | null;
  position: string;
}

export const artifactsTable = new Table<ArtifactRow>(
  'artifacts',
  {
    id: 'text',
    principalId: 'text',
    position: 'text',
    name: 'json',
    mediaType: 'text',
    bytes: 'float8',
    sha256: 'text',
    trust: 'text',
    origin: 'json',
    sessionId: 'text',
    storedAt: 'text',
  },
  ['(principal_id, position)', '(session_id, position) where session_id is not null'],
);

export const artifactsProjection: Projection<ArtifactRow> = {
  table: artifactsTable,
  version: 1,
  changeFor(envelope) {
    const event = artifacts.events.read(envelope);
    if (event?.type !== 'artifact.stored')
      return event && remove<ArtifactRow>(event.data.artifactId);
    const { principalId, position } = event;
    return insert<ArtifactRow>({ ...viewOfArtifact(event), principalId, position });
  },
};
