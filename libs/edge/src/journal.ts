import { readdir } from 'node:fs/promises';
import { digestOf } from '#libs/json';
import type { ResultFrame } from '#libs/protocol';
import { DataFolder } from '#libs/settings';

/** The core's clock may be behind ours, and then it could still send a call that we count as over. */
const KEEP_ACKNOWLEDGED_MS = 60 * 60 * 1000;
const KEEP_UNACKNOWLEDGED_MS = 7 * 24 * 60 * 60 * 1000;

export interface JournalEntry {
  readonly version: 1;
  readonly callId: string;
  readonly deadline: string;
  /** Null from the start of the call until it ends. */
  readonly result: ResultFrame | null;
  readonly acknowledged: boolean;
}

/** One file per call, on disk before the call runs. It is why a repeat never runs a second time. */
export class Journal {
  private readonly folder: DataFolder;

  constructor(path: string) {
    this.folder = new DataFolder(path);
  }

  /** Records that a call begins. If it began before, nothing changes and its entry is answered. */
  async begin(callId: string, deadline: string): Promise<JournalEntry | undefined> {
    const entry: JournalEntry = { version: 1, callId, deadline, result: null, acknowledged: false };
    if (await this.folder.create(fileOf(callId), JSON.stringify(entry))) return undefined;
    // An entry that cannot be read still proves that the call began.
    return (await this.read(fileOf(callId))) ?? entry;
  }

  async amend(
    callId: string,
    changes: Partial<Pick<JournalEntry, 'result' | 'acknowledged'>>,
  ): Promise<void> {
    const entry = await this.read(fileOf(callId));
    if (entry) await this.folder.write(fileOf(callId), JSON.stringify({ ...entry, ...changes }));
  }

  async prune(now: Date): Promise<void> {
    for (const file of await readdir(this.folder.path).catch(() => [])) {
      const entry = await this.read(file);
      const keepMs = entry?.acknowledged ? KEEP_ACKNOWLEDGED_MS : KEEP_UNACKNOWLEDGED_MS;
      if (entry && now.getTime() > Date.parse(entry.deadline) + keepMs)
        await this.folder.remove(file);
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
