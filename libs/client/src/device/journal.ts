import type { ResultFrame } from '#libs/protocol';

/** The core's clock may be behind ours, and then it could still send a call that we count as over. */
export const CLOCK_MARGIN_MS = 60 * 60 * 1000;

export interface JournalEntry {
  readonly version: 1;
  readonly callId: string;
  readonly deadline: string;
  /** Null until the call ends, and once it is cancelled. */
  readonly result: ResultFrame | null;
  /** Whether the core has said, by `ack` or `cancel`, that the call has an outcome. */
  readonly acknowledged: boolean;
}

/** Texts by call id, which outlast the process. */
export interface Shelf {
  /** False if the call has a text already. */
  create(callId: string, text: string): Promise<boolean>;
  read(callId: string): Promise<string | undefined>;
  write(callId: string, text: string): Promise<void>;
  remove(callId: string): Promise<void>;
  all(): AsyncIterable<string> | Iterable<string>;
}

/** An entry per call, stored before the call runs. It is why a repeat never runs a second time. */
export class Journal {
  /** The calls that are not acknowledged. `prune` finds those of earlier processes. */
  readonly unsettled = new Set<string>();

  constructor(private readonly shelf: Shelf) {}

  /** Records that a call begins. If it began before, nothing changes and its entry is answered. */
  async begin(callId: string, deadline: string): Promise<JournalEntry | undefined> {
    const entry: JournalEntry = { version: 1, callId, deadline, result: null, acknowledged: false };
    this.unsettled.add(callId);
    if (await this.shelf.create(callId, JSON.stringify(entry))) return undefined;
    // An entry that cannot be read still proves that the call began.
    return entryIn(await this.shelf.read(callId)) ?? entry;
  }

  async has(callId: string): Promise<boolean> {
    return (await this.shelf.read(callId)) !== undefined;
  }

  async amend(
    callId: string,
    changes: Partial<Omit<JournalEntry, 'version' | 'callId'>>,
  ): Promise<void> {
    const entry = entryIn(await this.shelf.read(callId));
    if (entry) await this.shelf.write(callId, JSON.stringify({ ...entry, ...changes }));
    if (changes.acknowledged) this.unsettled.delete(callId);
  }

  /** An entry that is not acknowledged stays however old it is: the core may send its call again. */
  async prune(now: Date): Promise<void> {
    for await (const text of this.shelf.all()) {
      const entry = entryIn(text);
      if (entry?.acknowledged === false) this.unsettled.add(entry.callId);
      else if (entry && now.getTime() > Date.parse(entry.deadline) + CLOCK_MARGIN_MS)
        await this.shelf.remove(entry.callId);
    }
  }
}

function entryIn(text = ''): JournalEntry | undefined {
  try {
    return JSON.parse(text) as JournalEntry;
  } catch {
    return undefined;
  }
}
