import type { CallFrame, ResultFrame } from '#libs/contracts';
import { MAX_UNSTARTED_LINKS } from '#libs/contracts/vocabulary';
import type { JournalStorage } from './storage';

/** The core's clock may be behind ours, and then it could still send a call that we count as over. */
export const CLOCK_MARGIN_MS = 60 * 60 * 1000;

/** A core that is restored from a backup may resend calls that it had acknowledged. */
const KEEP_UNREPEATABLE_MS = 30 * 24 * 60 * 60 * 1000;

/** The storage holds a time by the core's clock under each of these keys. Neither parses as an entry. */
const STARTED_AT = 'started-at';
const DROPPED_THROUGH = 'dropped-through';

const NOT_KEPT = 'The device ran this call earlier, and no longer keeps what it answered.';

export interface JournalEntry {
  readonly version: 1;
  readonly callId: string;
  /** This and the next field say what was run. Entries of the first release have neither. */
  readonly tool?: string;
  readonly argumentsDigest?: string;
  readonly deadline: string;
  /** Only a call that is not repeatable has this. */
  readonly proposedAt?: string;
  /** The tool was certainly never started, because the core did not confirm the call. */
  readonly unstarted?: true;
  /** That happened on the links with these epochs. */
  readonly unstartedOn?: number[];
  /** This is null until the call ends. Once it is acknowledged, it says only how the call ended. */
  readonly result: ResultFrame | null;
  /** If true, the core needs nothing more of this call. */
  readonly acknowledged: boolean;
  /** This is by the device's clock, whereas the deadline is by the core's. */
  readonly acknowledgedAt?: string;
}

/** Stores an entry for each call before the call runs, so that a repeat never runs it again. */
export class Journal {
  /** These calls are not acknowledged yet. `prune` finds those of earlier processes. */
  readonly unsettled = new Set<string>();

  constructor(private readonly storage: JournalStorage) {}

  /** Notes the core's time on the first link, since the journal knows nothing of earlier calls. */
  async start(at: string): Promise<void> {
    await this.storage.markOriginal?.();
    if (!(await this.storage.read(STARTED_AT))) await this.storage.write(STARTED_AT, at);
  }

  /** Each unrepeatable call that was proposed after this time, and has started, has an entry. */
  async completeSince(): Promise<string | undefined> {
    const startedAt = await this.storage.read(STARTED_AT);
    return startedAt && latestOf(startedAt, await this.incompleteThrough());
  }

  /** Tells whether an entry for a call of this age may have been pruned, or lost in a restore. */
  async mayLackEntry({ proposedAt }: { readonly proposedAt?: string }): Promise<boolean> {
    return proposedAt !== undefined && proposedAt <= (await this.incompleteThrough());
  }

  /** Records that a call begins, unless this very call has started before. */
  async begin(call: CallFrame): Promise<{ entry: JournalEntry; hasStarted: boolean }> {
    const { callId, tool, argumentsDigest, deadline, proposedAt, repeatable } = call;
    const fresh: JournalEntry = {
      version: 1,
      callId,
      tool,
      argumentsDigest,
      deadline,
      ...(repeatable === false && { proposedAt }),
      result: null,
      acknowledged: false,
    };
    this.unsettled.add(callId);
    if (await this.storage.create(callId, JSON.stringify(fresh)))
      return { entry: fresh, hasStarted: false };
    // An entry that cannot be read still proves that the call began.
    const earlier = (await this.read(callId)) ?? fresh;
    if (earlier.unstarted ?? !isEntryOf(call, earlier)) {
      const entry = { ...fresh, unstartedOn: earlier.unstartedOn };
      await this.write(entry);
      return { entry, hasStarted: false };
    }
    if (Date.parse(deadline) > Date.parse(earlier.deadline))
      await this.write({ ...earlier, deadline });
    return { entry: earlier, hasStarted: true };
  }

  async read(callId: string): Promise<JournalEntry | undefined> {
    return entryIn(await this.storage.read(callId));
  }

  async amend(
    callId: string,
    changes: Pick<JournalEntry, 'result' | 'acknowledged'>,
  ): Promise<void> {
    const entry = await this.read(callId);
    if (entry) await this.write({ ...entry, ...changes });
  }

  async markUnstarted(callId: string, linkEpoch: number): Promise<void> {
    const entry = await this.read(callId);
    if (!entry) return;
    const unstartedOn = [...(entry.unstartedOn ?? []), linkEpoch].slice(-MAX_UNSTARTED_LINKS);
    await this.write({ ...entry, unstarted: true, unstartedOn });
  }

  async acknowledge(callId: string, now = new Date()): Promise<void> {
    const entry = await this.read(callId);
    if (entry) {
      const result = entry.result && withoutContent(entry.result);
      const { acknowledgedAt = now.toISOString() } = entry;
      await this.write({ ...entry, result, acknowledged: true, acknowledgedAt });
    }
    this.unsettled.delete(callId);
  }

  /** An entry that is not acknowledged stays however old it is: the core may send its call again. */
  async prune(now: Date): Promise<void> {
    for await (const text of this.storage.all()) {
      const entry = entryIn(text);
      if (!entry) continue;
      const { callId, deadline, proposedAt, acknowledged, acknowledgedAt } = entry;
      const keepMs = proposedAt ? KEEP_UNREPEATABLE_MS : CLOCK_MARGIN_MS;
      const isPast = (at: string): boolean => now.getTime() > Date.parse(at) + keepMs;
      if (!acknowledged) this.unsettled.add(callId);
      else if (isPast(deadline) && isPast(acknowledgedAt ?? deadline)) await this.drop(entry);
      // The first release kept the content of a result that was acknowledged.
      else if (!acknowledgedAt) await this.acknowledge(callId, now);
    }
  }

  private async incompleteThrough(): Promise<string> {
    return latestOf(await this.storage.read(DROPPED_THROUGH), await this.storage.copiedAt?.());
  }

  private async drop(entry: JournalEntry): Promise<void> {
    if (entry.proposedAt && !(await this.mayLackEntry(entry)))
      await this.storage.write(DROPPED_THROUGH, entry.proposedAt);
    await this.storage.remove(entry.callId);
  }

  private write(entry: JournalEntry): Promise<void> {
    return this.storage.write(entry.callId, JSON.stringify(entry));
  }
}

function latestOf(a = '', b = ''): string {
  return a > b ? a : b;
}

function isEntryOf(call: CallFrame, entry: JournalEntry): boolean {
  const { tool = call.tool, argumentsDigest = call.argumentsDigest } = entry;
  return tool === call.tool && argumentsDigest === call.argumentsDigest;
}

/** Only a core that was restored from a backup asks for a result that it has acknowledged. */
function withoutContent(result: ResultFrame): ResultFrame {
  return result.ok ? { ...result, output: NOT_KEPT } : { ...result, error: NOT_KEPT };
}

function entryIn(text = ''): JournalEntry | undefined {
  try {
    return JSON.parse(text) as JournalEntry;
  } catch {
    return undefined;
  }
}
