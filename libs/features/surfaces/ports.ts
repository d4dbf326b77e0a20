/** Finds the chats of a surface that have a reply to send: all of them, or those that follow these runs. */
export abstract class OpenReplies {
  abstract chatsOf(deviceId: string, runIds?: readonly string[]): Promise<string[]>;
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
  /** Returns the most recently active first, and leaves out shared sessions and those of child runs. */
  abstract recentSessions(principalId: string, limit: number): Promise<SessionLine[]>;
  abstract sessionsAmong(ids: readonly string[]): Promise<SessionLine[]>;
  /** Returns the ids of the approvals. */
  abstract pendingApprovals(principalId: string): Promise<string[]>;
}
