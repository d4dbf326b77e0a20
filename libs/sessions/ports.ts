import type { Files } from '#libs/adapters/model';
import type { CallResult, Origin, PassageReference } from '#libs/contracts';
import type { Attached, Run, Session } from '#libs/engine';
import type { Author, ChainedEvent } from '#libs/eventing';
import type { Grant } from '#libs/identity';
import type { Json } from '#libs/platform/json';

export abstract class Attachments {
  /** Refuses an artifact that the sender may not read. */
  abstract describe(sender: Grant, ids: readonly string[]): Promise<Attached[]>;
}

/** A session's artifacts are erased with it, so a fork needs its own. */
export abstract class ArtifactCopies {
  /**
   * Copies those of a session's artifacts that `isWanted`, and maps their ids to the copies'. A
   * repeat for the same fork gives the same ids.
   */
  abstract copy(
    author: Required<Author>,
    sessions: { readonly from: string; readonly to: string },
    isWanted: (id: string) => boolean,
  ): Promise<Map<string, string>>;
}

/** A session's stream only refers to memories and to other sessions. A reader gets their text while they exist. */
export abstract class MemoryQuotes {
  /** This is false for nearly all events, which need no resolving. */
  abstract mayBeIn(event: ChainedEvent): boolean;

  /** Fills in the text of those that still exist, and removes that of erased ones. */
  abstract resolve<Event extends ChainedEvent>(event: Event): Promise<Event>;
}

export abstract class Recall {
  /** Returns the untainted memories that match the message, if the run may search for them. */
  abstract for(
    session: Session,
    run: Run,
    message: string,
    /** Returns the texts of the passages that the prompt already holds. Those are left out. */
    knownTexts: () => Promise<ReadonlySet<string>>,
  ): Promise<PassageReference[]>;
}

/** Gives a model's step the contents of a session's attachments and of its tools' files. */
export abstract class PromptFiles {
  abstract of(session: Session): Files;
}

/** Makes artifacts of an output's binary parts, and of an output that is too large for a prompt. */
export abstract class LargeOutputs {
  abstract needsArtifacts(output: Json): boolean;
  /** Returns the call's result. If an artifact cannot be made, the rest of the output is kept. */
  abstract keep(session: Session, source: Origin, output: Json): Promise<CallResult>;
  /** Erases the artifacts of a result that was not stored. */
  abstract discard(result: CallResult): Promise<void>;
}

export abstract class OpenCalls {
  /** Returns the calls that have no outcome yet, oldest first. */
  abstract of(deviceId: string): Promise<string[]>;

  /** Returns the latest calls that ended as `uncertain` before the device asked to start them. */
  abstract unconfirmedOf(deviceId: string): Promise<string[]>;
}

export abstract class OfferedRuns {
  /** Returns the runs whose next step waits for this outside agent, oldest first. */
  abstract to(agent: string, limit: number): Promise<string[]>;
}
