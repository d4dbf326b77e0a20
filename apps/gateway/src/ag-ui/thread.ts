import {
  Narration,
  type Ask,
  type Beat,
  type Draft,
  type Note,
  type RunMessage,
  type SessionEvent,
  type ToldResult,
} from '#libs/contracts';
import { endingOf } from '#libs/engine';
import type { Recorded } from '#libs/eventing';
import { jsonBytes } from '#libs/platform/json';

/** A client sends all its messages back with each request, and a body may have 1 MiB. */
const SNAPSHOT_BYTES = 384 * 1024;
const TOOL_TEXT_LENGTH = 16 * 1024;

export interface AgUiEvent {
  readonly type: string;
  readonly [field: string]: unknown;
}

interface Message {
  readonly id: string;
  readonly role: 'user' | 'assistant' | 'tool';
  content?: string;
  toolCallId?: string;
  toolCalls?: { id: string; type: 'function'; function: { name: string; arguments: string } }[];
}

/** Mirrors a session as an AG-UI client holds it, and makes the events that keep it in step. */
export class Thread {
  /** This follows the session's latest run. */
  narration: Narration | undefined;
  private readonly messages: Message[] = [];
  private bytes = 0;
  /** The message with this id began the run that is under way. */
  private openedBy: string | undefined;

  get snapshot(): AgUiEvent {
    return { type: 'MESSAGES_SNAPSHOT', messages: structuredClone(this.messages) };
  }

  has(messageId: string): boolean {
    return this.messages.some(({ id }) => id === messageId);
  }

  /** `isOwn` is false for an event of a child run's session. */
  tell(item: Recorded<SessionEvent> | Draft, isOwn: boolean): Beat[] {
    if (isOwn && item.type === 'message.added') this.add(item.data);
    if (isOwn && 'revision' in item && endingOf(item)) this.openedBy = undefined;
    if ('revision' in item)
      this.bytes += Math.min(
        jsonBytes(item.data),
        'content' in item.data ? Infinity : TOOL_TEXT_LENGTH,
      );
    return this.narration?.tell(item) ?? [];
  }

  apply(beat: Beat): AgUiEvent[] {
    const last = this.messages.at(-1);
    // A message that steers may follow the reply that is being written.
    const text = this.messages.findLast(({ id }) => 'messageId' in beat && id === beat.messageId);
    switch (beat.is) {
      case 'text begins':
        this.messages.push({ id: beat.messageId, role: 'assistant', content: '' });
        return [{ type: 'TEXT_MESSAGE_START', messageId: beat.messageId, role: 'assistant' }];
      case 'text grows':
        if (text) text.content = (text.content ?? '') + beat.text;
        return [{ type: 'TEXT_MESSAGE_CONTENT', messageId: beat.messageId, delta: beat.text }];
      case 'text ends':
        return [{ type: 'TEXT_MESSAGE_END', messageId: beat.messageId }];
      case 'text retracted':
        if (text) this.messages.splice(this.messages.lastIndexOf(text), 1);
        return [{ type: 'TEXT_MESSAGE_END', messageId: beat.messageId }, this.snapshot];
      case 'call': {
        const { id: toolCallId, tool: name } = beat.call;
        const parent: Message =
          last?.role === 'assistant' ? last : { id: `${toolCallId}-step`, role: 'assistant' };
        if (parent !== last) this.messages.push(parent);
        const delta = jsonWithin(beat.call.arguments);
        (parent.toolCalls ??= []).push({
          id: toolCallId,
          type: 'function',
          function: { name, arguments: delta },
        });
        return [
          { type: 'TOOL_CALL_START', toolCallId, toolCallName: name, parentMessageId: parent.id },
          { type: 'TOOL_CALL_ARGS', toolCallId, delta },
          { type: 'TOOL_CALL_END', toolCallId },
        ];
      }
      case 'result': {
        const [toolCallId, content] = [beat.call.id, contentOf(beat.result)];
        const messageId = `${toolCallId}-result`;
        if (this.has(messageId)) return [];
        this.messages.push({ id: messageId, role: 'tool', toolCallId, content });
        return [{ type: 'TOOL_CALL_RESULT', messageId, toolCallId, content, role: 'tool' }];
      }
      default:
        return [];
    }
  }

  /** A run's replies are added as they are narrated, and all other messages here. */
  private add(message: RunMessage | Note): void {
    const { runId, messageId: id, role, content } = message;
    if (role === 'assistant' && (runId !== null || content === '')) return;
    this.forgetOldest();
    // A note goes before the run that is under way, whose messages stay together.
    const runStart = this.messages.findIndex((it) => it.id === this.openedBy);
    this.messages.splice(runId === null && runStart >= 0 ? runStart : Infinity, 0, {
      id,
      role,
      content,
    });
    if (runId !== null && !message.steeredBy)
      [this.narration, this.openedBy] = [new Narration(runId), id];
  }

  /** Drops whole runs, so that no result loses its call. */
  private forgetOldest(): void {
    if (this.bytes <= SNAPSHOT_BYTES) return;
    this.bytes = jsonBytes(this.messages);
    while (this.bytes > SNAPSHOT_BYTES / 2 && this.messages.length > 0) {
      const next = this.messages.findIndex(({ role }, n) => n > 0 && role === 'user');
      this.bytes -= jsonBytes(this.messages.splice(0, next < 0 ? this.messages.length : next));
    }
  }
}

export function interruptOf(ask: Ask): object {
  const { id, call } = ask;
  const common = { id, toolCallId: call.id };
  if (ask.kind === 'question')
    return {
      ...common,
      reason: 'input_required',
      message: ask.question,
      responseSchema: answerWith('answer', 'string'),
    };
  return {
    ...common,
    reason: 'tool_call',
    message: `Approve ${call.tool}?`,
    expiresAt: ask.expiresAt,
    responseSchema: answerWith('approved', 'boolean'),
    // The arguments are given in full here, since those in the tool call may have been cut.
    metadata: { tool: call.tool, arguments: call.arguments },
  };
}

function answerWith(field: string, type: string): object {
  return { type: 'object', properties: { [field]: { type } }, required: [field] };
}

function contentOf({ outcome, code, output, error }: ToldResult): string {
  if (outcome !== 'succeeded') return JSON.stringify({ outcome, code, error });
  return `{"outcome":"succeeded","output":${jsonWithin(output)}}`;
}

function jsonWithin(value: unknown): string {
  const text = JSON.stringify(value);
  return text.length > TOOL_TEXT_LENGTH
    ? JSON.stringify({ cut: `${text.slice(0, TOOL_TEXT_LENGTH)}…` })
    : text;
}
