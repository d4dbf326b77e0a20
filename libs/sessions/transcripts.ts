import { Injectable } from '@nestjs/common';
import { isNote, type LateResult, type SessionEvent } from '#libs/contracts';
import { evolveRun, isFinished, type Run } from '#libs/engine';
import { Streams, type Recorded } from '#libs/eventing';
import { addressOf, type RunAddress } from './addresses';
import { MemoryQuotes } from './ports';
import { sessions } from './session';

export interface RunRecord {
  readonly run: Run;
  readonly events: readonly Recorded<SessionEvent>[];
}

/** Reads a conversation's content from its stream, the only place that holds it. */
@Injectable()
export class Transcripts {
  constructor(
    private readonly streams: Streams,
    private readonly quotes: MemoryQuotes,
  ) {}

  async *read(
    sessionId: string,
    fromRevision = 0,
    limit?: number,
  ): AsyncIterable<Recorded<SessionEvent>> {
    for await (const event of this.streams.read(sessions, sessionId, fromRevision, limit))
      yield this.quotes.mayBeIn(event) ? await this.quotes.resolve(event) : event;
  }

  /** Reads like `read`, but mostly from memory. `end` is as in `Streams.history`. */
  async *between(
    sessionId: string,
    from: number,
    end: number,
  ): AsyncIterable<Recorded<SessionEvent>> {
    for await (const page of this.streams.history(sessions, sessionId, from, end))
      for (const event of page)
        yield this.quotes.mayBeIn(event) ? await this.quotes.resolve(event) : event;
  }

  /** This reads only the run's own events, however long the session is. */
  ofRun({ sessionId, runId, revision }: RunAddress): Promise<RunRecord | undefined> {
    return recordOf(runId, this.read(sessionId, revision));
  }

  /** Returns the events of an active run. `end` is as in `Streams.history`. */
  async eventsOfActiveRun(runId: string, end: number): Promise<RunRecord['events']> {
    const { sessionId, revision } = addressOf('run', runId);
    return (await recordOf(runId, this.between(sessionId, revision, end)))?.events ?? [];
  }

  async eventsOfRun(runId: string): Promise<RunRecord['events']> {
    return (await this.ofRun(addressOf('run', runId)))?.events ?? [];
  }

  /** Leaves references to memories unresolved, so that what is stored from it holds no copy. */
  ofRunAsStored({ sessionId, runId, revision }: RunAddress): Promise<RunRecord | undefined> {
    return recordOf(runId, this.streams.read(sessions, sessionId, revision));
  }

  /**
   * The map has a key for each call that ended without its device's answer, and holds the answer if
   * it has come since. Only a run with such a call is read beyond its end.
   */
  async lateResults(record: RunRecord): Promise<Map<string, LateResult | undefined>> {
    const endings = unansweredIn(record);
    const results = new Map<string, LateResult | undefined>(
      endings.map(({ callId }) => [callId, undefined]),
    );
    if (!endings[0]) return results;
    const { sessionId } = addressOf('run', record.run.id);
    for await (const { type, data, at } of this.read(sessionId, endings[0].revision)) {
      if (type !== 'tool.answered_late' || !results.has(data.callId)) continue;
      const { runId: _, callId, ...result } = data;
      results.set(callId, { ...result, at });
      if ([...results.values()].every(Boolean)) break;
    }
    return results;
  }

  /** Tells whether the call went to this device and ended, and the device has never answered. */
  async endedUnanswered(device: { id: string }, callId: string): Promise<boolean> {
    const record = await this.ofRun(addressOf('call', callId));
    const call = record?.run.calls.find(({ id }) => id === callId);
    if (!record || call?.dispatch?.device?.id !== device.id) return false;
    const late = await this.lateResults(record);
    return late.has(callId) && !late.get(callId);
  }
}

async function recordOf(
  runId: string,
  fromItsStart: AsyncIterable<Recorded<SessionEvent>>,
): Promise<RunRecord | undefined> {
  const events: Recorded<SessionEvent>[] = [];
  let run: Run | null = null;
  for await (const event of fromItsStart) {
    if (isNote(event) || event.type === 'tool.answered_late') continue;
    if (event.type === 'session.deleted' || ('runId' in event.data && event.data.runId !== runId))
      break;
    events.push(event);
    run = evolveRun(run, event);
    if (run && isFinished(run)) break;
  }
  return run ? { run, events } : undefined;
}

function unansweredIn({ run, events }: RunRecord): { callId: string; revision: number }[] {
  const sent = new Set(run.calls.filter(({ dispatch }) => dispatch?.device).map(({ id }) => id));
  return events.flatMap(({ type, data, revision }) => {
    if (type !== 'tool.settled' || !sent.has(data.callId)) return [];
    // An answer is labelled as the device's, unless the core had to leave its output out.
    const isAnswer = data.trust !== 'INTERNAL_TOOL' || data.code === 'tool.output_too_large';
    return isAnswer ? [] : [{ callId: data.callId, revision }];
  });
}
