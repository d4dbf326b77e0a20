import { useState } from 'react';
import { Narration, type Client, type Schemas, type SessionItem } from 'throughline/client';
import { useAccount } from '../account/account';
import { Store, useFollower } from '../parts/store';
import { evolve, turnBegunBy, type Turn } from './transcript';

const EVENTS_AT_A_TIME = 400;

interface Transcript {
  /** This is undefined until the first turns have been read. */
  readonly turns: readonly Turn[] | undefined;
  /** The draft is the text so far of a reply that is still being written. */
  readonly draft: string;
  readonly hasEarlier: boolean;
  readonly error: Error | null;
}

export function useTranscript({ id, revision }: Schemas['Session']): [Transcript, () => void] {
  const { client } = useAccount();
  const [follower] = useState(() => new SessionFollower(client, id, revision));
  return [useFollower(follower), follower.readEarlier];
}

/** Begins at the end of a session, so that a long one opens as fast as a short one. */
class SessionFollower extends Store<Transcript> {
  /** A late result may belong to an earlier turn that has not been read yet. */
  private readonly lateResults: SessionItem[] = [];
  private narration: Narration | undefined;
  private signal = AbortSignal.abort();
  private isReadingEarlier = false;
  /** `first` and `last` are the revisions at the two ends of the loaded events. */
  private first = 0;

  constructor(
    private readonly client: Client,
    private readonly id: string,
    private last: number,
  ) {
    super({ turns: undefined, draft: '', hasEarlier: false, error: null });
  }

  readonly readEarlier = (): void => {
    if (this.isReadingEarlier || !this.state.hasEarlier) return;
    this.isReadingEarlier = true;
    const { signal } = this;
    this.turnsUpTo(this.first - 1, signal)
      .then((events) => {
        const earlier = [...events, ...this.lateResults].reduce(evolve, []);
        this.update({ turns: [...earlier, ...(this.state.turns ?? [])] });
      })
      .catch((error: unknown) => {
        if (!signal.aborted) this.update({ error: error as Error });
      })
      .finally(() => (this.isReadingEarlier = false));
  };

  async follow(signal: AbortSignal): Promise<void> {
    this.signal = signal;
    if (!this.state.turns) {
      const events = await this.turnsUpTo(this.last, signal);
      this.update({ turns: [] });
      for (const event of events) this.take(event);
    }
    for await (const item of this.client.followSession(this.id, { after: this.last, signal })) {
      if (signal.aborted) return;
      if ('revision' in item) this.last = item.revision;
      if (item.type === 'tool.answered_late') this.lateResults.push(item);
      this.take(item);
    }
  }

  /** Reads the events of whole turns up to a revision, and at least one turn if there is any. */
  private async turnsUpTo(revision: number, signal: AbortSignal): Promise<SessionItem[]> {
    let events: SessionItem[] = [];
    let after = revision;
    while (after >= 0 && !events.some(turnBegunBy)) {
      const until = after;
      after = Math.max(until - EVENTS_AT_A_TIME, -1);
      const page: SessionItem[] = [];
      const range = { after: after < 0 ? undefined : after, until, signal };
      for await (const item of this.client.followSession(this.id, range))
        if ('revision' in item) page.push(item);
      signal.throwIfAborted();
      events = [...page, ...events];
    }
    const skipped = after < 0 ? 0 : events.findIndex(turnBegunBy);
    this.first = after + 1 + skipped;
    this.update({ hasEarlier: this.first > 1 });
    const whole = events.slice(skipped);
    this.lateResults.push(...whole.filter(({ type }) => type === 'tool.answered_late'));
    return whole;
  }

  private take(item: SessionItem): void {
    const runId = turnBegunBy(item);
    if (runId) this.narration = new Narration(runId);
    let { turns = [], draft } = this.state;
    for (const beat of this.narration?.tell(item) ?? [])
      draft = beat.is === 'text grows' ? draft + beat.text : '';
    if (item.type !== 'message.delta') turns = evolve(turns, item);
    this.update({ turns, draft });
  }
}
