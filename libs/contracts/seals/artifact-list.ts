import { z } from 'zod';
import type { ListedArtifact } from './artifact-bytes';
import type { Stored } from './seal';
import { isTombstone } from './tombstones';

/** The id becomes the name of a file, so nothing but an id may pass for one. */
const ARTIFACT_STREAM = /^artifact-([0-9a-f]{24})$/;

const stored = z.object({
  name: z.string(),
  bytes: z.int(),
  sha256: z.string(),
  holdsSecret: z.boolean().default(false),
});

/** Lists the artifacts that a log has stored and not erased, with what is wrong with their bytes. */
export class ArtifactList {
  private readonly listed = new Map<string, ListedArtifact>();
  private readonly flaws = new Map<string, string>();

  note(event: Stored): void {
    const id = ARTIFACT_STREAM.exec(event.stream)?.[1];
    if (id === undefined) return;
    if (isTombstone(event)) this.listed.delete(id);
    const { data } = stored.safeParse(event.data);
    if (!data || event.type !== 'artifact.stored') return;
    const { holdsSecret: isEncrypted, ...file } = data;
    this.listed.set(id, { id, ...file, isEncrypted });
  }

  get(id: string): ListedArtifact | undefined {
    return this.listed.get(id);
  }

  /** A flaw completes "The artifact …". The first one counts, since the others follow from it. */
  fault(id: string, flaw: string | undefined): void {
    if (flaw !== undefined && !this.flaws.has(id)) this.flaws.set(id, flaw);
  }

  /** Returns the artifacts for which no flaw is known. */
  sound(): ListedArtifact[] {
    return [...this.listed.values()].filter(({ id }) => !this.flaws.has(id));
  }

  problems(): string[] {
    return [...this.listed.values()].flatMap((artifact) => {
      const flaw = this.flaws.get(artifact.id);
      return flaw === undefined ? [] : `The artifact ${describeArtifact(artifact)} ${flaw}.`;
    });
  }
}

export function describeArtifact({ id, name }: ListedArtifact): string {
  return `${id} (${JSON.stringify(name)})`;
}
