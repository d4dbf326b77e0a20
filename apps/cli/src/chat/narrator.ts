import type { Draft, Pin } from '#libs/protocol';
import type { SessionEvent } from '#libs/sessions';
import { indented, oneLine, shortened, when } from '../terminal';
import type { Screen } from './screen';

export function toolsLine({ tools }: Pick<Pin, 'tools'>): string {
  return `Tools: ${tools.map(({ name }) => name).join(', ') || 'none'}`;
}

/** Tells a session's events to a person. A reply appears as it is drafted, and ends exact. */
export class Narrator {
  private draft = { messageId: '', text: '' };
  private readonly tools = new Map<string, string>();
  /** What the user has just typed here, and need not be told again. */
  typed: string | undefined;

  constructor(private readonly screen: Screen) {}

  tell(event: SessionEvent | Draft): void {
    const { type, data } = event;
    if (type === 'tool.proposed') this.tools.set(data.callId, oneLine(data.tool));

    if (type === 'message.delta') this.continueDraft(data.messageId, data.offset, data.text);
    else if (type === 'message.added' && data.role === 'assistant')
      this.finishDraft(data.messageId, data.content);
    else if (type === 'message.added' || type === 'question.answered') this.echo(data.content);
    else {
      const line = this.lineFor(event);
      if (line) this.screen.print(line);
    }
  }

  private lineFor({ type, data }: SessionEvent | Draft): string | undefined {
    switch (type) {
      case 'tool.proposed':
        return `  → ${oneLine(data.tool)} ${shortened(JSON.stringify(data.arguments), 100)}`;
      case 'tool.progress':
        return `  … ${oneLine(shortened(data.text, 200))}`;
      case 'tool.settled':
        return `  ← ${this.tools.get(data.callId) ?? ''} ${data.outcome}${data.code ? ` (${data.code})` : ''}`;
      case 'approval.resolved':
        return `  ${data.status}${data.by ? ` by ${data.by.kind} ${data.by.id}` : ''}`;
      case 'question.asked':
        return `? ${indented(data.question)}`;
      case 'run.suspended':
        if (data.kind !== 'HAND_OFF') return undefined;
        return `  waiting for the device of ${this.tools.get(data.callId) ?? ''}, until ${when(data.deadline)}`;
      case 'run.failed':
        return `The run failed (${data.code}): ${data.detail}`;
      case 'run.cancelled':
        return 'The run was cancelled.';
      default:
        return undefined;
    }
  }

  private echo(content: string): void {
    if (content === this.typed) this.typed = undefined;
    else this.screen.print(`> ${indented(content)}`);
  }

  /** Drafts after a gap are ignored; the final message supplies what they missed. */
  private continueDraft(messageId: string, offset: number, text: string): void {
    if (messageId !== this.draft.messageId) {
      this.screen.endLine();
      this.draft = { messageId, text: '' };
    }
    if (offset !== this.draft.text.length) return;
    this.draft.text += text;
    this.screen.write(text);
  }

  private finishDraft(messageId: string, content: string): void {
    this.continueDraft(messageId, 0, '');
    this.screen.write(content.slice(this.draft.text.length));
    this.screen.endLine();
  }
}
