import type {
  Attachment,
  HistoryEntry,
  Inheritance,
  Outcome,
  ProviderState,
  SessionEvent,
  Situation,
} from '#libs/contracts';
import { History, type TrailEvent } from '#libs/engine';
import { cut } from './tokens';
import type { Summary, Transcript, Warning } from './turn';

/** This many tokens of a call's arguments are enough to tell it from other calls of its tool. */
const ARGUMENT_TOKENS = 100;

/** A message, or a step with its calls and their results, and what was stored beside it. */
export interface Entry extends HistoryEntry {
  /** The model was told this time and these sleeping devices when this was the last entry. */
  situation?: Situation & { readonly runId: string };
  providerState?: ProviderState;
  /** This artifact holds the whole of a message that did not fit the context. */
  artifact?: Attachment;
  /** This is set if the entry's run ended here without an answer. */
  ending?: 'run.cancelled' | 'run.failed';
  /** This is set if the model refused the entry's run. It would refuse every later prompt that held the entry. */
  isRefused?: true;
  /** A fork copied this entry, without the state that its provider would want back. */
  isInherited?: true;
  /** Since the previous message, devices have reported these results of calls that had ended. */
  lateResults?: readonly LateResult[];
}

interface LateResult {
  /** These two are missing if the call has been summarised away. The arguments may be cut. */
  readonly tool?: string;
  readonly arguments?: string;
  readonly outcome: Outcome;
}

export class Conversation {
  readonly warnings: (Warning & { readonly runId: string })[] = [];
  private readonly history = new History();
  /** These go with the next message, since changing an earlier entry would change the cached prefix. */
  private readonly unreported: LateResult[] = [];

  private constructor(readonly summary: Summary | undefined) {}

  static async of({ summary, events }: Transcript): Promise<Conversation> {
    const conversation = new Conversation(summary);
    for await (const event of events) {
      conversation.history.add(event);
      conversation.annotate(event);
    }
    return conversation;
  }

  get entries(): readonly Entry[] {
    return this.history.entries;
  }

  /** Applies an event that adds no entry, but describes an existing one. */
  annotate({ type, data }: SessionEvent | TrailEvent): void {
    const last = this.entries.at(-1);
    if (!last) return;
    switch (type) {
      case 'run.briefed':
        last.situation = data;
        break;
      case 'run.reasoned':
        last.providerState = data;
        break;
      case 'run.cancelled':
      case 'run.failed':
        last.ending = type;
        if ('code' in data && data.code === 'model.refused')
          for (const entry of this.entries) if (entry.runId === data.runId) entry.isRefused = true;
        break;
      case 'run.text_kept': {
        const source = [...this.history.calls, ...this.entries].find(
          ({ id }) => id === data.sourceId,
        );
        if (source) source.artifact = data.artifact;
        break;
      }
      case 'tool.answered_late': {
        const call = this.history.calls.find(({ id }) => id === data.callId);
        const named = call && {
          tool: call.tool,
          arguments: cut(JSON.stringify(call.arguments), ARGUMENT_TOKENS),
        };
        this.unreported.push({ ...named, outcome: data.outcome });
        break;
      }
      case 'message.added':
        if (data.runId === null && data.inherited) Object.assign(last, marksOf(data.inherited));
        // A message that steers is not the last entry yet.
        if (data.role === 'user' && last.id === data.messageId && this.unreported.length > 0)
          last.lateResults = this.unreported.splice(0);
        if (data.warning && data.runId !== null)
          this.warnings.push({ runId: data.runId, code: data.warning, text: data.content });
        break;
      default:
    }
  }
}

function marksOf({ ending }: Inheritance): Partial<Entry> {
  if (ending === 'refused') return { isInherited: true, isRefused: true };
  return { isInherited: true, ending: ending && `run.${ending}` };
}
