import { Narration, type Beat, type Schemas, type SessionItem } from '#libs/client';
import { lateResultLine } from '../late-results';
import { lines } from '../output';
import { indented, oneLine, shortened, when } from '../terminal';
import type { Screen } from './screen';

export function toolsLine({ tools }: Pick<Schemas['Pin'], 'tools'>): string {
  return `Tools: ${tools.map(({ name }) => name).join(', ') || 'none'}`;
}

/** Prints a session's events. A reply appears as it streams, and ends as the stored text. */
export class Narrator {
  private narration: Narration | undefined;
  private readonly tools = new Map<string, string>();
  /** The user has typed these here, so they are not echoed again. */
  readonly typed: string[] = [];

  constructor(private readonly screen: Screen) {}

  /** `isOwn` is false for a draft, and for an event of a child run, whose words are left out. */
  tell(event: SessionItem, isOwn: boolean): void {
    const { type, data } = event;
    if (type === 'tool.proposed') this.tools.set(data.callId, oneLine(data.tool));
    if (isOwn && type === 'run.queued') this.narration = new Narration(data.runId);
    for (const beat of this.narration?.tell(event) ?? []) this.write(beat);

    const isSaid =
      type === 'question.answered' || (isOwn && type === 'message.added' && data.role === 'user');
    if (isSaid && data.runId !== null) this.echo(data.content);
    const line = this.lineFor(event, isOwn);
    if (line) this.screen.print(line);
  }

  private write(beat: Beat): void {
    if (beat.is === 'text grows') this.screen.write(beat.text);
    if (beat.is === 'text retracted') this.screen.write(' [broken off]');
    if (beat.is === 'text ends' || beat.is === 'text retracted') this.screen.endLine();
  }

  private lineFor({ type, data }: SessionItem, isOwn: boolean): string | undefined {
    switch (type) {
      case 'message.added':
        return linesOfMessage(data);
      case 'session.changed':
        return isOwn ? linesOfChange(data) : undefined;
      case 'run.delayed':
        return `  the model's provider has a rate limit; trying again at ${new Date(data.until).toLocaleTimeString('sv')}`;
      case 'run.recalled':
        return `  recalled ${[...new Set(data.memories.map(({ id }) => id))].join(', ')}`;
      case 'tool.proposed':
        return `  → ${oneLine(data.tool)} ${shortened(JSON.stringify(data.arguments), 100)}`;
      case 'tool.progress':
        return `  … ${oneLine(shortened(data.text, 200))}`;
      case 'tool.settled':
        return `  ← ${this.tools.get(data.callId) ?? ''} ${data.outcome}${data.code ? ` (${data.code})` : ''}`;
      case 'tool.answered_late':
        return `  ← ${lateResultLine(this.tools.get(data.callId) ?? data.callId, data)}`;
      case 'approval.requested':
        return data.deviceAsleep && '  its device is asleep, so it cannot run before that is back';
      case 'approval.resolved':
        return `  ${data.status}${data.by ? ` by ${data.by.kind} ${data.by.id}` : ''}`;
      case 'question.asked':
        return `? ${indented(data.question)}`;
      case 'run.suspended':
        if (data.kind !== 'HAND_OFF') return undefined;
        return `  waiting for the device of ${this.tools.get(data.callId) ?? ''}, until ${when(data.deadline)}; /skip goes on without it`;
      case 'run.failed':
        return `The ${isOwn ? '' : 'child '}run failed (${data.code}): ${data.detail}${isOwn ? '\n/retry tries it again.' : ''}`;
      case 'session.deleted':
        return isOwn ? 'The session has been deleted.' : undefined;
      case 'run.cancelled':
        return `The ${isOwn ? '' : 'child '}run was cancelled.`;
      default:
        return undefined;
    }
  }

  private echo(content: string): void {
    const place = this.typed.indexOf(content);
    if (place >= 0) this.typed.splice(place, 1);
    else this.screen.print(`> ${indented(content)}`);
  }
}

function linesOfMessage(message: Schemas['MessageAddedEvent']['data']): string {
  const { role, content, origin, stopped, attachments = [] } = message;
  const rest = lines(
    ...attachments.map(({ id, name }) => `  + ${oneLine(name)} (artifact ${id})`),
    stopped && '  [stopped]',
  );
  if (message.runId !== null) return rest;
  if (message.inherited) return lines(role === 'user' ? `> ${indented(content)}` : content, rest);
  return `Note from ${oneLine(origin.via?.name ?? `${origin.kind} ${origin.id}`)}: ${indented(content)}`;
}

function linesOfChange({ title, mode }: Schemas['SessionChangedEvent']['data']): string {
  return lines(title && `  titled ${oneLine(JSON.stringify(title))}`, mode && `  mode ${mode}`);
}
