import type { Destination } from './events';

/** Finds the chats of a surface that have a reply to send: all of them, or those that follow these runs. */
export abstract class OpenReplies {
  abstract chatsOf(deviceId: string, runIds?: readonly string[]): Promise<string[]>;
}

export abstract class AskingChats {
  /** Returns where the pairing last followed a run of the session, unless that has been deleted. */
  abstract find(pairingId: string, sessionId: string): Promise<Destination | undefined>;
}

export interface PairedSender {
  readonly pairingId: string;
  readonly channelId: string;
  readonly pairedAt: string;
}

export abstract class PairedSenders {
  abstract of(deviceId: string): Promise<PairedSender[]>;
}

export interface SessionLine {
  readonly id: string;
  readonly title: string | null;
}

export abstract class PrincipalActivity {
  /** Returns one session of each conversation, the latest first. It leaves out shared and archived ones. */
  abstract recentSessions(principalId: string, limit: number): Promise<SessionLine[]>;
  abstract sessionsOfFamily(familyId: string): Promise<string[]>;
  abstract sessionsAmong(ids: readonly string[]): Promise<SessionLine[]>;
  /** Returns the ids of the approvals. */
  abstract pendingApprovals(principalId: string): Promise<string[]>;
}
