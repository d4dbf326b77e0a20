import type { AnyRow, Projection } from '../projection';
import type { Supervisor } from '../pure';

/** A file of a user's that has loaded, and whose projection has passed `checkDefinition`. */
export interface LoadedFile {
  /** This is its path within the folder, which is the same on every node. */
  readonly file: string;
  /** This changes with any code that the fold runs. */
  readonly digest: string;
  readonly projection: Projection<AnyRow>;
  readonly supervisor: Supervisor;
}

export interface BrokenFile {
  readonly file: string;
  readonly error: string;
}

export type ProjectionFile = LoadedFile | BrokenFile;
