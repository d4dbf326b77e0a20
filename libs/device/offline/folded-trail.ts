import { jsonIn } from '#libs/contracts/seals';
import {
  MAX_ENTRY_DEPTH,
  breakBetween,
  foldInto,
  isEntry,
  isIntact,
  type LocalRun,
  type Tip,
} from '#libs/engine';

const UPLOAD_LENGTH = 16 * 1024 * 1024;

export class FoldedTrail {
  readonly runs = new Map<string, LocalRun>();
  /** An upload can end at this entry, as no run was open after it. A large upload grows no further. */
  idleAt: Tip | null = null;
  /** This is the first entry that is not as the device wrote it. */
  damagedAt: number | undefined;
  tip: Tip | null;
  private length = 0;
  private readonly open = new Set<LocalRun>();

  constructor(readonly after: Tip | null) {
    this.tip = after;
  }

  take(seq: number, text: string, key: string): void {
    const entry: unknown = jsonIn(text, MAX_ENTRY_DEPTH);
    const isValid =
      isEntry(entry) && entry.key === key && isIntact(entry) && !breakBetween(this.tip, entry);
    if (!isValid) this.damagedAt ??= seq;
    this.tip = { seq, hash: isEntry(entry) ? entry.hash : '' };
    if (!isValid || this.damagedAt !== undefined) return;
    for (const event of entry.events) {
      const run = foldInto(this.runs, event, entry.at);
      if (run?.isOver) this.open.delete(run);
      else if (run) this.open.add(run);
    }
    this.length += text.length;
    if (this.open.size === 0 && (this.length < UPLOAD_LENGTH || !this.idleAt))
      this.idleAt = this.tip;
  }
}
