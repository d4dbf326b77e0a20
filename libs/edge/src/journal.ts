import { readdir, stat } from 'node:fs/promises';
import { digestOf } from '#libs/json';
import type { ResultFrame } from '#libs/protocol';
import { DataFolder } from '#libs/settings';

/** The core's clock may be behind ours, and then it could still send a call that we count as over. */
const MARGIN_MS = 60 * 60 * 1000;

export interface JournalEntry {
  readonly version: 1;
  readonly callId: string;
  readonly deadline: string;
  /** Null until the call ends, and once it is cancelled. */
  readonly result: ResultFrame | null;
  /** Whether the core has said, by `ack` or `cancel`, that the call has an outcome. */
  readonly acknowledged: boolean;
}

/** One file per call, on disk before the call runs. It is why a repeat never runs a second time. */
export class Journal {
  private readonly folder: DataFolder;
  /** The calls that are not acknowledged. `prune` finds those of earlier processes. */
  readonly unsettled = new Set<string>();

  constructor(path: string) {
    this.folder = new DataFolder(path);
  }

  /** Records that a call begins. If it began before, nothing changes and its entry is answered. */
  async begin(callId: string, deadline: string): Promise<JournalEntry | undefined> {
    const entry: JournalEntry = { version: 1, callId, deadline, result: null, acknowledged: false };
    this.unsettled.add(callId);
    if (await this.folder.create(fileOf(callId), JSON.stringify(entry))) return undefined;
    // An entry that cannot be read still proves that the call began.
    return (await this.read(fileOf(callId))) ?? entry;
  }

  async has(callId: string): Promise<boolean> {
    return (await this.folder.read(fileOf(callId))) !== undefined;
  }

  async amend(
    callId: string,
    changes: Partial<Omit<JournalEntry, 'version' | 'callId'>>,
  ): Promise<void> {
    const entry = await this.read(fileOf(callId));
    if (entry) await this.folder.write(fileOf(callId), JSON.stringify({ ...entry, ...changes }));
    if (changes.acknowledged) this.unsettled.delete(callId);
  }

  /** An entry that is not acknowledged stays however old it is: the core may send its call again. */
  async prune(now: Date): Promise<void> {
    const isOver = (ms: number): boolean => now.getTime() > ms + MARGIN_MS;
    for (const file of await readdir(this.folder.path).catch(() => [])) {
      if (file.endsWith('.tmp')) {
        const draft = await stat(this.folder.pathOf(file)).catch(() => undefined);
        if (draft && isOver(draft.mtimeMs)) await this.folder.remove(file);
        continue;
      }
      const entry = await this.read(file);
      if (entry?.acknowledged === false) this.unsettled.add(entry.callId);
      else if (entry && isOver(Date.parse(entry.deadline))) await this.folder.remove(file);
    }
  }

  private async read(file: string): Promise<JournalEntry | undefined> {
    const text = await this.folder.read(file);
    try {
      return JSON.parse(text ?? '') as JournalEntry;
    } catch {
      return undefined;
    }
  }
}

/** A digest, so that no call id can name a path. */
function fileOf(callId: string): string {
  return `${digestOf(callId)}.json`;
}
