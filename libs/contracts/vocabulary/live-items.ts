export interface Delta {
  readonly runId: string;
  readonly messageId: string;
  /** `text` begins at this offset in the message, in UTF-16 code units. */
  readonly offset: number;
  readonly text: string;
}

/** A session's live stream carries drafts between its stored events. They have no id, and may be lost. */
export type Draft =
  | { readonly type: 'message.delta'; readonly data: Delta }
  | {
      readonly type: 'tool.progress';
      readonly data: { readonly runId: string; readonly callId: string; readonly text: string };
    };

export const CHANGE_KINDS = [
  'session',
  'approval',
  'device',
  'memory',
  'artifact',
  'schedule',
] as const;

/** `GET /v1/changes` announces a resource in this form. */
export interface Change {
  readonly kind: (typeof CHANGE_KINDS)[number];
  readonly id: string;
}
