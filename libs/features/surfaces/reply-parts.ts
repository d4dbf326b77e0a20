import type { Button, Channel, OutboundFile, Part, Passage } from '#libs/adapters/channels';
import { derivedId, type Grant } from '#libs/identity';
import type { Chat, Reply } from './chat';
import type { SentPart } from './events';
import { oneLine } from './reply-texts';

export interface ReplyText extends Pick<SentPart, 'offerId' | 'isOwnWords'> {
  /** The id is unique within its reply, and always stands for the same words. */
  readonly id: string;
  readonly passages: readonly Passage[];
  readonly files?: readonly OutboundFile[];
  readonly buttons?: readonly Button[];
  readonly approvalId?: string;
}

/** An incomplete reply gains more texts as its run goes on. */
export interface RenderedReply {
  readonly texts: readonly ReplyText[];
  readonly isComplete: boolean;
}

export interface RenderContext {
  readonly chat: Chat;
  readonly reply: Reply;
  readonly grant: Grant;
}

export interface UnsentPart {
  readonly part: Part;
  readonly record: SentPart;
}

export function plainText(id: string, text: string): ReplyText {
  return { id, passages: [{ text }] };
}

export function ownText(id: string, text: string): ReplyText {
  return { ...plainText(id, text), isOwnWords: true };
}

/** Buttons come with the last part, so that nobody decides before they have seen all. */
export function unsentPartsOf(channel: Channel, reply: Reply, text: ReplyText): UnsentPart[] {
  const { replyId, content, sent } = reply;
  const { id: textId, passages, files = [], isOwnWords } = text;
  const pieces = channel.split(passages, files);
  const parts = pieces.map((piece, n) => {
    const { buttons, approvalId = null, offerId } = n === pieces.length - 1 ? text : {};
    const key = derivedId(replyId, textId, n);
    return {
      part: { ...piece, key, buttons, isForAll: content.kind === 'run' },
      record: { replyId, textId, part: n, approvalId, offerId, isOwnWords },
    };
  });
  return parts.slice(sent[textId] ?? 0);
}

export function withoutFiles(part: Part, why: string): Part {
  const text = `${part.spans.length > 0 ? '\n\n' : ''}${describeUnsent(part.files, why)}`;
  return { ...part, spans: [...part.spans, { text }], files: [] };
}

function describeUnsent(files: readonly { name: string }[], why: string): string {
  const names = files.map(({ name }) => oneLine(name)).join(', ');
  return `I could not send ${names} here. Look for it in the console. The reason: ${why}`;
}
