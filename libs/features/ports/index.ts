// No feature imports another. What one feature offers to the others is declared here.
import type { KeyObject } from 'node:crypto';
import type {
  Credential,
  MemoryView,
  NotificationView,
  ScheduleView,
  SessionView,
} from '#libs/contracts';
import type { Caller, Grant } from '#libs/identity';

export abstract class ArtifactErasure {
  /** Erases an artifact in the core's own name. `causationId` is the event that requires it. */
  abstract erase(artifactId: string, causationId: string | null): Promise<void>;
  /** Refuses a caller who may not remove the artifacts that would be erased with this session. */
  abstract assertMayEraseAllOf(caller: Grant, sessionId: string): Promise<void>;
}

export abstract class ArtifactTransfer {
  /** Stores an untrusted file as an artifact of the session, and returns its id. */
  abstract store(caller: Caller, file: IncomingFile): Promise<string>;
  /** Returns the bytes for sending to an outside service, and so refuses a file that holds a secret. */
  abstract read(reader: Grant, artifactId: string): Promise<Buffer>;
}

export interface IncomingFile {
  readonly name: string;
  readonly mediaType?: string;
  /** The sender has announced this size. */
  readonly bytes?: number;
  readonly sessionId: string;
  readonly idempotencyKey: string;
  readonly content: AsyncIterable<Uint8Array>;
}

export abstract class ChatNotices {
  /** Queues the notice in a paired sender's private chat, which keeps it until it is sent. */
  abstract show(pairing: Credential, notice: ChatNotice): Promise<void>;
  /** Has the chat that asked for a schedule follow one of its runs. A repeat changes nothing. */
  abstract follow(pairing: Credential, run: ScheduledRun): Promise<void>;
}

export interface ScheduledRun {
  readonly runId: string;
  readonly scheduleId: string;
  /** The schedule was created in this session. */
  readonly askedIn: string | null;
}

export type ChatNotice = Pick<NotificationView, 'id' | 'kind' | 'runId' | 'approvalId'> & {
  readonly scheduleId?: string;
};

export abstract class ConversationQuotes {
  /** Turns the stored output of `conversation.search` into its text, as far as that is not erased. */
  abstract resolve(principalId: string | null, stored: unknown): Promise<object>;
}

export abstract class ConversationSearch {
  /**
   * Searches the titles and messages that the viewer sees, and returns the best conversation first.
   * The caller checks `session.read`, and that only the principal will read the results.
   */
  abstract find(viewer: Grant, query: string, limit: number): Promise<FoundSession[]>;
}

export type FoundSession = Required<SessionView>;

export abstract class MemoryLookup {
  /** Returns undefined unless the principal has a memory with that id, which may be any text. */
  abstract find(principalId: string, memoryId: string): Promise<QuotedMemory | undefined>;
}

export interface QuotedMemory extends Pick<MemoryView, 'kind' | 'title' | 'text'> {
  readonly quotedBy: readonly string[];
}

export abstract class ScheduleLookup {
  /** Returns undefined for a schedule that has been deleted. */
  abstract find(scheduleId: string): Promise<Pick<ScheduleView, 'title' | 'orphaned'> | undefined>;
}

export abstract class SigningKeys {
  abstract currentKey(): Promise<KeyObject>;
  /** Returns the public half of the current key, and of every key before it. */
  abstract publicKeys(): Promise<string[]>;
}
