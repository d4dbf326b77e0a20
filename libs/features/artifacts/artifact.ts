import {
  ArtifactView,
  NotFound,
  Origin,
  declareStream,
  event,
  flag,
  id,
  type Attachment,
  type DataOf,
  type EventOf,
} from '#libs/contracts';
import { Catalogue, type Aggregate } from '#libs/eventing';

const ARTIFACT_STREAM = declareStream(
  'artifact-<id>',
  'It says what one artifact is. The bytes are in a blob of the same id.',
  {
    'artifact.stored': event("The artifact's bytes are durable.", {
      artifactId: id,
      ...ArtifactView.omit({ id: true, storedAt: true }).shape,
      holdsSecret: flag('It holds a secret that only its sender knows, so no agent may read it.'),
    }),
    'artifact.deleted': event(
      'This is the tombstone. At revision 0, it ends an upload whose node was lost.',
      { artifactId: id, origin: Origin },
    ),
  },
);

export type ArtifactEvent = EventOf<typeof ARTIFACT_STREAM>;
export type Metadata = DataOf<ArtifactEvent, 'artifact.stored'>;

interface Artifact {
  readonly principalId: string | null;
  readonly view: ArtifactView;
  readonly holdsSecret: boolean;
}

export const artifacts: Aggregate<Artifact, ArtifactEvent> = {
  category: 'artifact',
  foldVersion: 2,
  events: new Catalogue(ARTIFACT_STREAM),
  evolve(_, event) {
    if (event.type === 'artifact.deleted') return undefined;
    const { holdsSecret = false } = event.data;
    return { principalId: event.principalId, view: viewOfArtifact(event), holdsSecret };
  },
};

export function viewOfArtifact({ data, at }: { data: Metadata; at: string }): ArtifactView {
  const { artifactId: id, name, mediaType, bytes, sha256, trust, origin, sessionId } = data;
  return { id, name, mediaType, bytes, sha256, trust, origin, sessionId, storedAt: at };
}

export function artifactOf(principalId: string, artifact: Artifact | undefined): ArtifactView {
  if (artifact?.principalId !== principalId) throw new NotFound('artifact');
  return artifact.view;
}

export function attachmentOf({ id, name, mediaType, bytes }: ArtifactView): Attachment {
  return { id, name, mediaType, bytes };
}

export function deleteArtifact(artifactId: string, origin: Origin): ArtifactEvent[] {
  return [{ type: 'artifact.deleted', data: { artifactId, origin } }];
}
