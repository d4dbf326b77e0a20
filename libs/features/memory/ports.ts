import type { Passage } from '#libs/contracts';
import type { Manner } from '#libs/platform/search';

export interface Search {
  readonly query: string;
  readonly limit: number;
  /**
   * An `unasked` search skips tainted memories. The index may then lag, so the caller must check
   * that each memory still exists.
   */
  readonly manner: Manner;
}

export abstract class MemoryIndex {
  /** Returns the best match first. */
  abstract search(principalId: string, search: Search): Promise<Passage[]>;

  /** Returns the sessions that wrote the memory or were given it, and the sessions of their parent runs. */
  abstract sessionsQuoting(memoryId: string): Promise<string[]>;

  /** Returns the sessions that wrote the memory or were given it, and that have artifacts. */
  abstract sessionsKeeping(memoryId: string): Promise<string[]>;
}
