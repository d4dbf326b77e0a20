import type { Ask, Beat, ToldCall } from '#libs/contracts/vocabulary';

/** The transport reads this much of the AI SDK's `UIMessage`. */
export interface ChatMessage {
  readonly id: string;
  readonly role: string;
  readonly parts: readonly ChatPart[];
}

interface ChatPart {
  readonly type: string;
  readonly text?: string;
  readonly state?: string;
  readonly toolCallId?: string;
  readonly output?: unknown;
  readonly approval?: {
    readonly id: string;
    readonly approved?: boolean;
    readonly reason?: string;
  };
  readonly providerMetadata?: Readonly<Record<string, Readonly<Record<string, unknown>>>>;
}

type Metadata = Record<string, Record<string, string | boolean>>;

/** The transport writes these of the AI SDK's `UIMessageChunk`s. */
export type Chunk =
  | { type: 'start'; messageId?: string }
  | { type: 'finish' | 'abort' | 'start-step' }
  | { type: 'text-start' | 'text-end'; id: string; providerMetadata?: Metadata }
  | { type: 'text-delta'; id: string; delta: string }
  | {
      type: 'tool-input-available';
      toolCallId: string;
      toolName: string;
      input: unknown;
      dynamic: true;
      providerExecuted: true;
    }
  | { type: 'tool-approval-request'; toolCallId: string; approvalId: string }
  | { type: 'tool-output-available'; toolCallId: string; output: unknown }
  | { type: 'tool-output-denied'; toolCallId: string }
  | { type: 'tool-output-error'; toolCallId: string; errorText: string }
  | { type: 'error'; errorText: string };

/**
 * Writes a run as one assistant message. A run is replayed from its start, so this skips what the
 * chat already shows.
 */
export class Chunks {
  private readonly shown = new Set<unknown>();
  private readonly settled = new Set<string>();
  private isStepOver = true;

  constructor(continued: ChatMessage | undefined) {
    for (const { toolCallId, state, providerMetadata } of continued?.parts ?? []) {
      if (toolCallId === undefined) this.shown.add(providerMetadata?.throughline?.messageId);
      else this.shown.add(toolCallId);
      if (toolCallId !== undefined && state?.startsWith('output-')) this.settled.add(toolCallId);
    }
  }

  of(beat: Beat): Chunk[] {
    if ('messageId' in beat && this.shown.has(beat.messageId)) return [];
    switch (beat.is) {
      case 'text begins':
        return [...this.step(), { type: 'text-start', id: beat.messageId }];
      case 'text grows':
        return [{ type: 'text-delta', id: beat.messageId, delta: beat.text }];
      case 'text ends':
      case 'text retracted': {
        // The SDK has no way to take a part back.
        const { messageId } = beat;
        const throughline: Metadata[string] =
          beat.is === 'text ends' ? { messageId } : { retracted: true };
        return [{ type: 'text-end', id: messageId, providerMetadata: { throughline } }];
      }
      case 'running':
        return this.show(beat.call);
      case 'result': {
        const chunks = this.settled.has(beat.call.id)
          ? []
          : [...this.show(beat.call), outputOf(beat)];
        this.isStepOver = true;
        return chunks;
      }
      case 'completed':
        return [{ type: 'finish' }];
      case 'cancelled':
        return [{ type: 'abort' }];
      case 'failed':
        return [{ type: 'error', errorText: `${beat.detail} (${beat.code})` }];
      case 'call':
      case 'waiting':
        return [];
    }
  }

  /**
   * A chat sends its approvals only once every call of its last step is decided. So approvals get a
   * step to themselves, and a call that waits in line behind them is not shown yet.
   */
  pause(asks: readonly Ask[]): Chunk[] {
    this.isStepOver = true;
    const requests = asks.flatMap(({ kind, id, call }): Chunk[] =>
      kind === 'approval'
        ? [
            ...this.show(call),
            { type: 'tool-approval-request', approvalId: id, toolCallId: call.id },
          ]
        : [],
    );
    return [...requests, { type: 'finish' }];
  }

  private show(call: ToldCall): Chunk[] {
    if (this.shown.has(call.id)) return [];
    this.shown.add(call.id);
    return [...this.step(), inputOf(call)];
  }

  private step(): Chunk[] {
    const chunks: Chunk[] = this.isStepOver ? [{ type: 'start-step' }] : [];
    this.isStepOver = false;
    return chunks;
  }
}

function inputOf({ id: toolCallId, tool: toolName, arguments: input }: ToldCall): Chunk {
  return {
    type: 'tool-input-available',
    toolCallId,
    toolName,
    input,
    dynamic: true,
    providerExecuted: true,
  };
}

function outputOf({ call: { id: toolCallId }, result }: Extract<Beat, { is: 'result' }>): Chunk {
  const { outcome, code, output, error } = result;
  if (outcome === 'succeeded') return { type: 'tool-output-available', toolCallId, output };
  if (code === 'approval.denied') return { type: 'tool-output-denied', toolCallId };
  return {
    type: 'tool-output-error',
    toolCallId,
    errorText: `${outcome} (${code ?? ''}): ${error ?? ''}`,
  };
}
