import { z } from 'zod';
import { jsonIn, publicKeyNameOf } from '#libs/contracts/seals';
import {
  MAX_ENTRY_BYTES,
  entryAfter,
  isEntry,
  isSameTip,
  nextSeq,
  trailHeader,
  type LocalRun,
  type ErasedSpan,
  type Tip,
  type TrailEvent,
} from '#libs/engine';
import { KeyedMutex } from '#libs/platform/concurrency';
import { OfflineRefusal, type DeviceHome } from './home';
import { FoldedTrail } from './folded-trail';

const RECONCILED = 'reconciled.json';
const tipShape = z.object({ seq: z.int(), hash: z.string() });

type Runs = ReadonlyMap<string, LocalRun>;
type Events = readonly TrailEvent[];

/** Each entry is a file, and creating it is the append. If processes race for a number, one wins. */
export class TrailFolder {
  private readonly mutex = new KeyedMutex();
  private folded: FoldedTrail | undefined;
  private key: string | undefined;

  constructor(private readonly home: DeviceHome) {}

  /** Returns the part of the trail that the core does not have yet. */
  read(): Promise<FoldedTrail> {
    return this.mutex.run('', () => this.readOn());
  }

  async readIntact(): Promise<Runs> {
    return intact(await this.read()).runs;
  }

  /** Loads, decides and appends, and starts again after a conflict. Returns what it appended. */
  decide(decision: (runs: Runs, now: Date, seq: number) => Events): Promise<Events> {
    return this.mutex.run('', async () => {
      for (;;) {
        const { runs, tip } = intact(await this.readOn());
        const now = new Date();
        const events = decision(runs, now, nextSeq(tip));
        if (events.length === 0) return events;
        const text = JSON.stringify(entryAfter(tip, events, now, await this.home.key()));
        if (Buffer.byteLength(text) > MAX_ENTRY_BYTES)
          throw new OfflineRefusal(`An entry of the trail holds at most ${MAX_ENTRY_BYTES} bytes.`);
        if (await this.home.folder.create(fileOf(nextSeq(tip)), text)) return events;
      }
    });
  }

  decideOn(runId: string, decision: (run: LocalRun, now: Date) => Events): Promise<Events> {
    return this.decide((runs, now) => {
      const run = runs.get(runId);
      return run && !run.ending ? decision(run, now) : [];
    });
  }

  /** This also finds a run that has been uploaded, starting at the entry with which the run begins. */
  async runOf(runId: string, firstSeq: number): Promise<LocalRun | undefined> {
    const { runs, after } = intact(await this.read());
    if (runs.has(runId) || firstSeq > (after?.seq ?? -1)) return runs.get(runId);
    let folded: FoldedTrail | undefined;
    for await (const { seq, text } of this.entries(firstSeq, after?.seq)) {
      (folded ??= new FoldedTrail(tipBefore(text))).take(seq, text, await this.publicKey());
      if (folded.runs.get(runId)?.isOver !== false) break;
    }
    const run = folded?.runs.get(runId);
    if (run?.isOver === false)
      throw new OfflineRefusal('That run was dropped with a trail that had been altered.');
    return run;
  }

  /** Yields each entry as it is stored, intact or not, on one line. */
  async *entries(from = 0, through = Infinity): AsyncIterable<{ seq: number; text: string }> {
    for (const seq of (await this.numbers()).filter((it) => it >= from && it <= through)) {
      const stored = (await this.home.folder.read(fileOf(seq))) ?? '';
      yield { seq, text: stored.replace(/[\r\n]+/g, ' ') || 'null' };
    }
  }

  /** An export must hold whole runs, so it begins with the oldest upload whose first entry is kept. */
  async firstKept(): Promise<number | undefined> {
    const uploads = await this.spansIn('uploads');
    const starts = new Set([nextSeq((await this.read()).after), ...uploads.map((it) => it.first)]);
    return (await this.numbers()).find((seq) => starts.has(seq));
  }

  /** Yields the lines of an export, under a header that the device signs now. */
  async *export(deviceId: string, first: number, last: Tip): AsyncIterable<string> {
    const spans = (await this.spansIn('erased')).filter((it) => it.first > first);
    const ending = { last, ...(spans.length > 0 && { erased: spans }) };
    let isFirst = true;
    for await (const { text } of this.entries(first, last.seq)) {
      if (isFirst)
        yield `${trailHeader({ deviceId, after: tipBefore(text), ...ending }, await this.home.key())}\n`;
      isFirst = false;
      yield `${text}\n`;
    }
  }

  /** The first process to ask fixes where an upload ends, so that all send the same entries. */
  async fixUploadEnd(first: number, wanted: Tip | null): Promise<Tip | null> {
    const file = `uploads/${first}.json`;
    if (wanted) await this.home.folder.create(file, JSON.stringify(wanted));
    return (await this.tipIn(file)) ?? wanted;
  }

  markReconciled(tip: Tip): Promise<void> {
    return this.home.folder.write(RECONCILED, JSON.stringify(tip));
  }

  /**
   * Removes the entries of the uploads that end with these tips, and returns the spans that it
   * removed. An upload that is not yet marked as reconciled stays, since the chain still rests on
   * it.
   */
  async erase(tips: readonly Tip[]): Promise<ErasedSpan[]> {
    if (tips.length === 0) return [];
    const reconciled = nextSeq(await this.tipIn(RECONCILED));
    const done = new Set((await this.spansIn('erased')).map(({ first }) => first));
    const due = (await this.spansIn('uploads')).filter(
      ({ first, last }) =>
        last.seq < reconciled && !done.has(first) && tips.some((tip) => isSameTip(tip, last)),
    );
    for (const { first, last } of due) {
      for (const seq of await this.numbers())
        if (seq >= first && seq <= last.seq) await this.home.folder.remove(fileOf(seq));
      await this.home.folder.write(`erased/${first}.json`, JSON.stringify(last));
    }
    return due;
  }

  /** Drops what has been read, because the files may have been edited since. */
  forget(): void {
    this.folded = undefined;
  }

  private async readOn(): Promise<FoldedTrail> {
    const [after, key] = await Promise.all([this.tipIn(RECONCILED), this.publicKey()]);
    const known = this.folded?.after?.seq === after?.seq ? this.folded : undefined;
    const folded = known ?? new FoldedTrail(after);
    // A listing may miss a file that is being made, so it serves only to find those beyond a gap.
    const listed = known ? [] : await this.numbers();
    for (let seq: number | undefined = nextSeq(folded.tip); seq !== undefined;) {
      const tried: number = seq;
      const text = await this.home.folder.read(fileOf(tried));
      if (text !== undefined) folded.take(tried, text, key);
      seq = text === undefined ? listed.find((it) => it > tried) : tried + 1;
    }
    return (this.folded = folded);
  }

  private async numbers(): Promise<number[]> {
    return (await this.home.folder.list('trail'))
      .filter((name) => /^\d{9}\.json$/.test(name))
      .map((name) => parseInt(name, 10))
      .sort((a, b) => a - b);
  }

  /** Each file in the folder is named for an upload's first entry, and holds the tip of its last. */
  private async spansIn(folder: 'uploads' | 'erased'): Promise<ErasedSpan[]> {
    const spans = [];
    for (const name of await this.home.folder.list(folder)) {
      const last = /^\d+\.json$/.test(name) && (await this.tipIn(`${folder}/${name}`));
      if (last) spans.push({ first: parseInt(name, 10), last });
    }
    return spans.sort((a, b) => a.first - b.first);
  }

  private async tipIn(file: string): Promise<Tip | null> {
    return tipShape.safeParse(jsonIn((await this.home.folder.read(file)) ?? '')).data ?? null;
  }

  private async publicKey(): Promise<string> {
    return (this.key ??= publicKeyNameOf(await this.home.key()));
  }
}

function intact(folded: FoldedTrail): FoldedTrail {
  if (folded.damagedAt === undefined) return folded;
  throw new OfflineRefusal(
    `The trail has been altered at entry ${folded.damagedAt}. Nothing runs here until the core has it.`,
  );
}

function fileOf(seq: number): string {
  return `trail/${String(seq).padStart(9, '0')}.json`;
}

function tipBefore(text: string): Tip | null {
  const entry: unknown = jsonIn(text);
  return isEntry(entry) && entry.prevHash !== null
    ? { seq: entry.seq - 1, hash: entry.prevHash }
    : null;
}
