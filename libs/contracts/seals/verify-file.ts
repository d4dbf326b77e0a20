import type { KeyedHasher, ListedArtifact } from './artifact-bytes';
import { ArtifactList } from './artifact-list';
import { ArtifactVerifier } from './artifact-verifier';
import type { ExportFile } from './export-file';
import type { Stored } from './seal';
import { Verifier, type Report, type TrustAnchors } from './verifier';

export interface ArtifactFindings {
  /** An export without artifacts lists them too, but does not hold their bytes. */
  readonly areIncluded: boolean;
  readonly sound: readonly ListedArtifact[];
  /** None of these problems touches the log, which may therefore still be whole. */
  readonly problems: readonly string[];
}

export interface Verification {
  readonly report: Report;
  readonly lateStarts: ReadonlySet<string>;
  readonly artifacts: ArtifactFindings;
}

export async function verifyFile(
  file: ExportFile,
  trust: TrustAnchors & { readonly deploymentKey?: KeyedHasher },
  onEvent?: (event: Stored) => void,
  onPiece?: (artifactId: string) => void,
): Promise<Verification> {
  const verifier = new Verifier(file.header.selection, trust);
  const list = new ArtifactList();
  const bytes = new ArtifactVerifier(list, trust.deploymentKey);
  await file.read(
    (event) => {
      verifier.take(event);
      list.note(event);
      onEvent?.(event);
    },
    verifier.addProblem,
    {
      onPiece(piece) {
        bytes.take(piece);
        onPiece?.(piece.artifact);
      },
      onDamage: bytes.addProblem,
    },
  );
  const areIncluded = file.holdsArtifacts;
  const problems = areIncluded ? bytes.finish() : [];
  return {
    report: verifier.finish(),
    lateStarts: verifier.lateStarts,
    artifacts: { areIncluded, sound: list.sound(), problems },
  };
}
