/** Finds the chats of a surface that have a reply to send: all of them, or those that follow these runs. */
export abstract class OpenReplies {
  abstract chatsOf(deviceId: string, runIds?: readonly string[]): Promise<string[]>;
}

export interface SessionLine {
  readonly id: string;
  readonly title: string | null;
}

/** What a principal has going on, across sessions. */
export abstract class Overview {
  /** Latest activity first, without shared ones and those of child runs. */
  abstract recentSessions(principalId: string, limit: number): Promise<SessionLine[]>;
  abstract sessionsAmong(ids: readonly string[]): Promise<SessionLine[]>;
  /** Their ids. */
  abstract pendingApprovals(principalId: string): Promise<string[]>;
}
