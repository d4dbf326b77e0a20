import type { Span } from './spans';

/** A passage is shown exactly as it is, unless it is Markdown. */
export interface Passage {
  readonly text: string;
  readonly isMarkdown?: boolean;
}

export interface OutboundFile {
  readonly name: string;
  readonly mediaType: string;
  readonly bytes: number;
  read(): Promise<Buffer>;
}

/** A piece is as much as the channel takes in one message. */
export interface Piece {
  readonly spans: readonly Span[];
  readonly files: readonly OutboundFile[];
}

/** A button carries the command that it stands for, so we need not remember anything about it. */
export interface Button {
  readonly label: string;
  readonly command: string;
}

export interface Part extends Piece {
  /** The key consists of letters and digits, and is the same in every attempt. */
  readonly key: string;
  /** The text names each button's command too, so a channel may leave the buttons out. */
  readonly buttons?: readonly Button[];
  /** The part belongs to a run's reply, which is meant for everybody in the room. */
  readonly isForAll?: boolean;
}

/** Trying again would not help, as when the user has blocked the bot. The message may be shown in the chat. */
export class Undeliverable extends Error {}

/** This stands above an answer that goes to its asker in private. */
export const REDIRECTED: Span = {
  text: '(In answer to what you wrote in a room where I cannot post)\n',
};

/** Gives each file a message of its own, after the text. */
export function piecesOf(texts: readonly Span[][], files: readonly OutboundFile[]): Piece[] {
  return [
    ...texts.map((spans) => ({ spans, files: [] })),
    ...files.map((file) => ({ spans: [], files: [file] })),
  ];
}
