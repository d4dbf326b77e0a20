import { MAX_BODY_BYTES } from '#libs/contracts/vocabulary';
import { Background, backoff, pause, abortScope } from '#libs/platform/concurrency';
import { ApiError, isTransient, messageOf } from './errors';
import type { Schemas } from './routes';
import type { Transport } from './transport';

const WAIT_SECONDS = 20;

/** A turn holds all that one step needs. Workers keep nothing between steps, so any can take the next. */
export interface Turn extends Omit<Schemas['Claim'], 'id' | 'leaseSeconds'> {
  /** This aborts when the run is cancelled, the lease is lost, or this worker stops. */
  readonly signal: AbortSignal;
  /** Reads the whole session, oldest first. */
  readonly history: () => Promise<Schemas['HistoryEntry'][]>;
  /** Streams the next piece of the step's text. */
  readonly say: (text: string) => void;
}

/** A step's text follows what was said. A step with neither `calls` nor `ask` ends the run. */
export type Step = Schemas['NewStep'] | string | null | undefined;

/** An error that the agent throws fails the run, and the user sees its message. */
export type Agent = (turn: Turn) => Step | Promise<Step>;

export interface AgentOptions {
  /** The worker takes this many steps at a time. The default is 4. */
  readonly concurrency?: number;
  readonly leaseSeconds?: number;
  readonly signal?: AbortSignal;
  /** This is told of outages and lost steps, from all of which the worker recovers by itself. */
  readonly report?: (message: string) => void;
}

/** Takes the steps of the agent that the client's key serves, until aborted or refused. */
export async function serveAgent(
  client: Transport,
  agent: Agent,
  options: AgentOptions = {},
): Promise<void> {
  const { concurrency = 4, leaseSeconds, report } = options;
  const { signal, end } = abortScope(options.signal);
  const work = async (): Promise<void> => {
    for (let failures = 0; !signal.aborted;) {
      try {
        const body = { waitSeconds: WAIT_SECONDS, leaseSeconds };
        const { claim } = await client.request('post', '/v1/claims', { body, signal });
        failures = 0;
        if (claim)
          await takeStep(client, agent, claim, signal).catch((error: unknown) =>
            report?.(messageOf(error)),
          );
      } catch (error) {
        if (error === signal.reason) return;
        if (!isTransient(error)) throw error;
        if (failures === 0) report?.(messageOf(error));
        await pause(backoff(failures++, 100, 2000), signal);
      }
    }
  };
  await Promise.all(Array.from({ length: concurrency }, work)).finally(end);
}

async function takeStep(
  client: Transport,
  agent: Agent,
  claim: Schemas['Claim'],
  stopping: AbortSignal,
): Promise<void> {
  const { id, leaseSeconds: _, ...known } = claim;
  const { signal, end } = abortScope(stopping);
  const background = new Background((error) => {
    if (isLost(error)) end();
  });
  background.repeat(async (done) => {
    const body = { waitSeconds: WAIT_SECONDS };
    await client.request('post', '/v1/claims/{id}/renew', { id, body, signal: done });
  });
  const draft = new DraftSender(background, (body) =>
    client.request('post', '/v1/claims/{id}/draft', { id, body, signal: background.signal }),
  );
  const history = (): Promise<Schemas['HistoryEntry'][]> =>
    client.list('/v1/claims/{id}/history', { id, signal });

  try {
    const answer = await Promise.race([
      agent({ ...known, signal, history, say: draft.say }),
      pause(2 ** 31 - 1, signal),
    ]);
    signal.throwIfAborted();
    const step = typeof answer === 'object' && answer ? answer : { text: answer ?? '' };
    const body = { ...step, text: draft.text + (step.text ?? '') };
    await client.request('post', '/v1/claims/{id}/step', { id, body, repeatable: true });
  } catch (error) {
    if (stopping.aborted) await client.request('post', '/v1/claims/{id}/release', { id });
    else if (isLost(error) || isTransient(error)) throw error;
    else if (!signal.aborted) {
      const body = { detail: messageOf(error).slice(0, 4000) || 'The agent gave no reason.' };
      await client.request('post', '/v1/claims/{id}/fail', { id, body, repeatable: true });
    }
  } finally {
    end();
    await background.stop();
  }
}

function isLost(error: unknown): boolean {
  return error instanceof ApiError && (error.code === 'stale_claim' || error.status === 401);
}

/** Sends one piece at a time, and joins what is said meanwhile into the next piece. */
class DraftSender {
  text = '';
  private sent = 0;
  private isSending = false;

  constructor(
    private readonly background: Background,
    private readonly send: (piece: Schemas['NewDraft']) => Promise<unknown>,
  ) {}

  readonly say = (text: string): void => {
    this.text += text;
    if (this.isSending) return;
    this.isSending = true;
    this.background.run(() => this.flush());
  };

  private async flush(): Promise<void> {
    try {
      while (this.sent < this.text.length) {
        const text = this.text.slice(this.sent, this.sent + MAX_BODY_BYTES / 8);
        await this.send({ offset: this.sent, text });
        this.sent += text.length;
      }
    } finally {
      this.isSending = false;
    }
  }
}
