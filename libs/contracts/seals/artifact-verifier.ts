import { BytesCheck, type KeyedHasher, type Piece } from './artifact-bytes';
import type { ArtifactList } from './artifact-list';

/** Checks that an export's pieces make up each listed artifact exactly once, and nothing else. */
export class ArtifactVerifier {
  private readonly begun = new Set<string>();
  private readonly strays = new Set<string>();
  private current: BytesCheck | undefined;

  constructor(
    private readonly list: ArtifactList,
    private readonly key: KeyedHasher | undefined,
  ) {}

  /** Notes a problem that belongs to no listed artifact. */
  readonly addProblem = (problem: string): void => {
    this.strays.add(problem);
  };

  take({ artifact: id, offset, bytes }: Piece): void {
    const listed = this.list.get(id);
    if (!listed) {
      this.addProblem(
        `The file holds bytes of the artifact ${id}, which its log does not list, or has erased.`,
      );
      return;
    }
    if (offset === 0 || this.current?.artifact !== listed) {
      this.endCurrent();
      if (this.begun.has(id)) this.list.fault(id, 'is in the file more than once');
      this.begun.add(id);
      this.current = new BytesCheck(listed, this.key);
    }
    const { length } = this.current;
    if (offset > length) this.list.fault(id, `lacks its bytes from ${length} to ${offset}`);
    if (offset < length) this.list.fault(id, `repeats its bytes from ${offset} on`);
    this.current.take(bytes);
  }

  /** Returns every problem. From then on, the list's sound artifacts are whole in the file. */
  finish(): string[] {
    this.endCurrent();
    for (const { id } of this.list.sound())
      if (!this.begun.has(id)) this.list.fault(id, 'is missing from the file');
    return [...this.strays, ...this.list.problems()];
  }

  private endCurrent(): void {
    if (this.current) this.list.fault(this.current.artifact.id, this.current.finish());
  }
}
