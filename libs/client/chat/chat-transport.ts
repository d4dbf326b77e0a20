import { Narration, askIdOf } from '#libs/contracts/vocabulary';
import { abortScope } from '#libs/platform/concurrency';
import type { Client } from '../client';
import { ApiError } from '../errors';
import type { Schemas } from '../routes';
import { Chunks, type ChatMessage, type Chunk } from './chunks';

interface Sending {
  readonly chatId: string;
  readonly trigger: string;
  /** This names the message that is answered or edited. */
  readonly messageId?: string;
  readonly messages: readonly ChatMessage[];
  readonly abortSignal?: AbortSignal;
}

export interface StoredChatMessage {
  id: string;
  role: 'user' | 'assistant';
  parts: { type: 'text'; text: string }[];
}

/**
 * This is a `transport` for the AI SDK's `useChat`. The chat's `id` is a thread's, or a session's.
 * Each run is one assistant message, whose id is the run's.
 */
export class ChatTransport {
  readonly resumeStreamIsReplay = true;
  /** For each chat, this holds the id of the last message that `history` gave it. */
  private readonly known = new Map<string, string | undefined>();

  constructor(
    private readonly client: Client,
    /** A chat that has no session yet gets one with these settings. */
    private readonly settings: Schemas['NewSession'] = {},
  ) {}

  /** Returns the texts so far, as a chat's first `messages`. Resuming adds the run that is under way. */
  async history(chatId: string): Promise<StoredChatMessage[]> {
    const sessionId = await this.sessionOf(chatId);
    const stored = sessionId ? await this.client.listMessages(sessionId) : [];
    this.known.set(chatId, stored.at(-1)?.id);
    const messages = new Map<string, StoredChatMessage>();
    for (const { id, runId, role, content } of stored) {
      const key = role === 'user' ? id : (runId ?? id);
      const parts = [...(messages.get(key)?.parts ?? []), { type: 'text' as const, text: content }];
      messages.set(key, { id: key, role, parts });
      // A run's reply stays after the messages that steered it, since resuming continues the last message.
      const reply = messages.get(runId ?? '');
      if (reply && messages.delete(reply.id)) messages.set(reply.id, reply);
    }
    return [...messages.values()];
  }

  async sendMessages(sending: Sending): Promise<ReadableStream<Chunk>> {
    const { chatId, trigger, messageId, messages, abortSignal } = sending;
    const last = messages.find(({ id }) => id === messageId) ?? messages.at(-1);
    if (trigger !== 'submit-message' || !last || (last.role === 'user' && messageId !== undefined))
      throw new Error(
        'What was said and done cannot be edited or made anew. Send a message instead.',
      );
    this.known.delete(chatId);
    const runId = last.role === 'user' ? await this.submit(chatId, last) : await this.answer(last);
    // Only the chat's `stop` aborts. Closing the page does not, and the run goes on.
    const cancel = (): void => void this.client.cancelRun(runId).catch(() => undefined);
    if (abortSignal?.aborted) cancel();
    abortSignal?.addEventListener('abort', cancel);
    return this.stream(runId, last.role === 'user' ? undefined : last, abortSignal);
  }

  async reconnectToStream({
    chatId,
    abortSignal,
  }: Pick<Sending, 'chatId' | 'abortSignal'>): Promise<ReadableStream<Chunk> | null> {
    const sessionId = await this.sessionOf(chatId);
    if (!sessionId) return null;
    const runId =
      (await this.client.getSession(sessionId)).activeRunId ??
      (await this.missedRun(chatId, sessionId));
    return runId ? this.stream(runId, undefined, abortSignal) : null;
  }

  /** Finds a run that has ended since `history` was called. */
  private async missedRun(chatId: string, sessionId: string): Promise<string | undefined> {
    const last = this.known.has(chatId)
      ? (await this.client.listMessages(sessionId)).at(-1)
      : undefined;
    return last?.id === this.known.get(chatId) ? undefined : (last?.runId ?? undefined);
  }

  private async sessionOf(id: string): Promise<string | undefined> {
    const thread = this.client.request('get', '/v1/threads/{id}', { id });
    return (await thread.catch(ignoreStatus(404)))?.sessionId;
  }

  private async submit(chatId: string, { id, parts }: ChatMessage): Promise<string> {
    if (parts.some(({ type }) => type !== 'text'))
      throw new Error('A message must hold text alone.');
    const content = parts.map(({ text }) => text).join('\n');
    const sessionId =
      (await this.sessionOf(chatId)) ??
      (await this.client.request('put', '/v1/threads/{id}', { id: chatId, body: this.settings }))
        .sessionId;
    return (
      await this.client.submitMessage(sessionId, content, {
        idempotencyKey: encodeURIComponent(id),
      })
    ).runId;
  }

  /** Sends the approvals and answers that the user has given. Another device may have been first. */
  private async answer({ id: runId, parts }: ChatMessage): Promise<string> {
    for (const { state, approval } of parts) {
      if (state !== 'approval-responded' || !approval) continue;
      const decision = approval.approved ? 'approve' : 'deny';
      await this.client
        .resolveApproval(approval.id, decision, approval.reason)
        .catch(ignoreStatus(409));
    }
    let run = await this.client.getRun(runId);
    while (run.suspension?.kind === 'CHILD_RUN')
      run = await this.client.getRun(run.suspension.childRunId);
    const { suspension } = run;
    const output = parts.find(({ toolCallId }) => toolCallId === suspension?.callId)?.output;
    if (suspension?.kind === 'USER' && output !== undefined) {
      const content = typeof output === 'string' ? output : JSON.stringify(output);
      await this.client
        .answerQuestion(run.id, suspension.questionId, content)
        .catch(ignoreStatus(409));
    }
    return runId;
  }

  private stream(
    runId: string,
    continued: ChatMessage | undefined,
    stopping?: AbortSignal,
  ): ReadableStream<Chunk> {
    const { signal, end } = abortScope(stopping);
    const chunks = this.chunks(runId, new Chunks(continued), signal);
    return new ReadableStream({
      async pull(controller) {
        const next = await chunks.next();
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
      cancel: end,
    });
  }

  private async *chunks(runId: string, chunks: Chunks, signal: AbortSignal): AsyncGenerator<Chunk> {
    const { sessionId, revision } = await this.client.getRun(runId);
    const narration = new Narration(runId);
    yield { type: 'start', messageId: runId };
    for await (const item of this.client.followSession(sessionId, {
      after: revision,
      children: true,
      signal,
    })) {
      for (const beat of narration.tell(item)) {
        yield* chunks.of(beat);
        if (beat.is === 'completed' || beat.is === 'cancelled' || beat.is === 'failed') return;
        // The run is replayed from its start, so this wait may have ended long ago.
        if (
          beat.is === 'waiting' &&
          askIdOf((await this.client.getRun(beat.runId)).suspension) === beat.askId
        ) {
          yield* chunks.pause(narration.asks);
          return;
        }
      }
    }
  }
}

function ignoreStatus(status: number): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof ApiError && error.status === status) return undefined;
    throw error;
  };
}
